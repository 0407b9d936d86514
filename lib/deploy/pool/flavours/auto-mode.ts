import { Flavour, NodeClassKind } from './flavour';
import { checkCommonSpec, checkDiskSpeed, commonSpec, wantsPlacementGroup } from './node-class';
import { Feature } from './releases';
import { Check } from '../../../model/check';
import { formatDuration, HOUR, parseDuration } from '../../../model/durations';
import { DEFAULT_DISK_GIB } from '../../../model/ec2/disks';
import { efaInterfaces, NetworkInterface } from '../../../model/ec2/efa';
import { InstanceTypeFacts } from '../../../model/ec2/instance-types';
import { NodeClassSpec } from '../../../model/kubernetes/karpenter';
import { AUTO_MODE_GROUP, DEFAULT_EXPIRY } from '../../../model/kubernetes/specs';
import { Problem } from '../../../model/mistake';
import { DraftFields } from '../../../model/spliced';
import { Warning, warningsWhere } from '../../../model/warning';
import { disruptionOf } from '../defaults';
import { PoolFacts } from '../facts';
import { plainFieldsIn, refuseOnAutoMode } from '../plain-props';
import { PoolSettings } from '../settings';

export const AUTO_MODE_NODE_CLASS: NodeClassKind = {
  group: AUTO_MODE_GROUP,
  kind: 'NodeClass',
  plural: 'nodeclasses',
  poolTag: 'eks:kubernetes-node-pool-name',
};

const FEATURES: Feature[] = [
  'reservations',
  'reservationsByDefault',
  'capacityBlocks',
  'interruptibleReservations',
  'networkInterfaces',
  'placementGroups',
  'balancedConsolidation',
];
const PROPS_WITHOUT_FIELD = ['ami', 'instanceStoreRaid0'] as const;
const CONTROLLER_TAGS = [
  'karpenter.sh/provisioner-name',
  'karpenter.sh/nodepool',
  'karpenter.sh/nodeclaim',
  'karpenter.sh/managed-by',
  'eks.amazonaws.com/nodeclass',
];

const MAX_LIFETIME = 21 * 24 * HOUR;
const LONGEST_DEFAULT_EXPIRY = 480 * HOUR;
/** The values that Auto Mode uses if a NodePool does not state them. */
const AUTO_MODE_IMPLIED = { expireAfter: DEFAULT_EXPIRY.autoMode, terminationGracePeriod: '24h' };

/** A node with its own interface layout gets no more pod addresses after launch. Each prefix holds 16. */
const POD_PREFIXES = 2;

/** From the EKS user guide: a type needs more than one vCPU and a size above small, and some families are not listed. */
export function autoModeLaunches({ name, vcpus }: InstanceTypeFacts): boolean {
  return vcpus > 1 && !/\.(nano|micro|small)$|^(g6f|gr6f|p6e-gb200|hpc7g)\./.test(name);
}

/** The Karpenter that EKS runs for a cluster in Auto Mode, with `NodeClass`. */
export class AutoMode implements Flavour {
  public readonly name = 'EKS Auto Mode';
  public readonly nodeClass = AUTO_MODE_NODE_CLASS;
  public readonly nodeAccess = { entryType: 'EC2', accessPolicy: 'AmazonEKSAutoNodePolicy' };

  public supports(feature: Feature): boolean {
    return FEATURES.includes(feature);
  }

  public featureRefusal(): Problem {
    return { cause: 'is not documented for EKS Auto Mode.', fix: 'Remove it, or use Karpenter.selfManaged().' };
  }

  public labelRefusal(key: string): string | undefined {
    if (key === 'kubernetes.io/os') return 'is not supported by EKS Auto Mode';
    return key.split('/')[0].endsWith('karpenter.k8s.aws')
      ? 'does not exist in EKS Auto Mode, whose labels are in eks.amazonaws.com'
      : undefined;
  }

  public check(check: Check, settings: PoolSettings): void {
    checkCommonSpec(check, settings, CONTROLLER_TAGS);
    checkDiskSpeed(check, settings);
    if (settings.nodeClassName === 'default') {
      check.invalid(
        'nodeClassName',
        'default',
        'EKS Auto Mode keeps that name for the class of its built-in pools. Choose another.',
      );
    }
    for (const prop of PROPS_WITHOUT_FIELD.filter((name) => settings[name] !== undefined)) {
      refuseOnAutoMode(check, prop);
    }

    const expiry = this.expireAfter(disruptionOf(settings).expireAfter, settings) ?? AUTO_MODE_IMPLIED.expireAfter;
    const grace = settings.terminationGracePeriod ?? AUTO_MODE_IMPLIED.terminationGracePeriod;
    if (check.known(expiry) && parseDuration(expiry) + (check.known(grace) ? parseDuration(grace) : 0) > MAX_LIFETIME) {
      check.fail(
        `expireAfter (${expiry}) plus terminationGracePeriod (${grace}) is more than the 21 days (504h) that a node of EKS Auto Mode may live.`,
        'Shorten one of them.',
        'expireAfter',
      );
    }
  }

  public warnings({ instanceTags = {} }: PoolSettings): Warning[] {
    return warningsWhere(
      {
        id: 'autoModeOpenMatching',
        when: true,
        cause:
          'Once a NodeClass selects a reservation, EKS Auto Mode stops using open reservations by itself in the whole cluster.',
        fix: 'Select each one that you rely on.',
      },
      {
        id: 'autoModeTags',
        when: Object.keys(instanceTags).length > 0,
        cause:
          'With instanceTags, EKS Auto Mode launches nothing until the cluster role has the permissions to tag resources with those keys.',
        fix: 'Grant them before you deploy.',
        prop: 'instanceTags',
      },
    );
  }

  public nodeClassSpec(settings: PoolSettings, facts: PoolFacts): DraftFields<NodeClassSpec> {
    return {
      ...commonSpec(settings, facts, 'owner'),
      ephemeralStorage: {
        size: `${settings.diskGib ?? DEFAULT_DISK_GIB}Gi`,
        ...plainFieldsIn('dataVolume', settings),
        kmsKeyID: settings.diskKeyArn,
      },
      advancedNetworking: settings.efa ? { networkInterfaces: facts.networkInterfaces } : undefined,
      placementGroupSelector: wantsPlacementGroup(settings) ? facts.placementGroup : undefined,
      tags: settings.instanceTags,
      ...plainFieldsIn('nodeClass', settings),
    };
  }

  public networkInterfaces(efaCards: readonly number[]): NetworkInterface[] {
    const [primary, ...efa] = efaInterfaces(efaCards);
    const withPodAddresses = { ...primary, secondaryIPv4PrefixCount: POD_PREFIXES };
    return [withPodAddresses, ...efa];
  }

  public expireAfter(wanted: string | undefined, settings: PoolSettings): string | undefined {
    if (wanted !== 'Never' || settings.expireAfter !== undefined) return wanted;
    // Auto Mode does not allow our default of Never, so we use the longest time that it allows. A grace period that is
    // a token counts as zero.
    const grace = /^\d+[hms]$/.test(settings.terminationGracePeriod ?? '')
      ? parseDuration(settings.terminationGracePeriod ?? '')
      : 0;
    return formatDuration(Math.max(HOUR, Math.min(LONGEST_DEFAULT_EXPIRY, MAX_LIFETIME - grace)));
  }
}
