import { Flavour, NodeClassKind, requireFeature } from './flavour';
import { checkCommonSpec, checkDiskSpeed, commonSpec, wantsPlacementGroup } from './node-class';
import { Feature, FIRST_MINOR, knownFault, Release, releaseOf } from './releases';
import { bootWarnings, checkBoot } from './self-managed-boot';
import { kubernetesDomainIsOpen, providerLabelSince } from './self-managed-labels';
import { Check } from '../../../model/check';
import { DEFAULT_DISK_GIB, disksOf, NodeAmiFamily } from '../../../model/ec2/disks';
import { EFA_RESOURCE, efaInterfaces, NetworkInterface } from '../../../model/ec2/efa';
import { checkTagSelector, tagMap } from '../../../model/ec2/tags';
import { NodeClassSpec } from '../../../model/kubernetes/karpenter';
import { Mistake, Problem } from '../../../model/mistake';
import { quote } from '../../../model/prose';
import { DraftFields } from '../../../model/spliced';
import { Warning, warningsWhere } from '../../../model/warning';
import { amiVersionOf, DEFAULT_AMI, imageOf, KEPT_RELEASE } from '../defaults';
import { PoolFacts } from '../facts';
import { plainFieldsIn } from '../plain-props';
import { AmiSettings, PoolSettings } from '../settings';
import { allowsDrift } from '../warnings';

export const EC2_NODE_CLASS: NodeClassKind = {
  group: 'karpenter.k8s.aws',
  kind: 'EC2NodeClass',
  plural: 'ec2nodeclasses',
  poolTag: 'karpenter.sh/nodepool',
};

const NEWEST_TESTED_MINOR = 15;
const CONTROLLER_TAGS = [
  'eks:eks-cluster-name',
  'karpenter.sh/nodepool',
  'karpenter.sh/nodeclaim',
  'karpenter.k8s.aws/ec2nodeclass',
];

/** Karpenter as its users install it, with `EC2NodeClass`. */
export class SelfManaged implements Flavour {
  public readonly name: string;
  public readonly nodeClass = EC2_NODE_CLASS;
  public readonly nodeAccess = { entryType: 'EC2_LINUX' };
  private readonly release: Release;
  private readonly minor: number;

  constructor(version: string) {
    const release = typeof version === 'string' ? releaseOf(version) : undefined;
    if (!release || release.minor < FIRST_MINOR.reservations) {
      throw new Mistake({
        cause: `Karpenter version: ${quote(version)} is not supported.`,
        fix: `Give a literal string from "1.3", which added reservations, to "1.${NEWEST_TESTED_MINOR}".`,
      });
    }
    this.release = release;
    this.minor = release.minor;
    this.name = `Karpenter 1.${release.minor}`;
  }

  public supports(feature: Feature): boolean {
    return this.minor >= FIRST_MINOR[feature];
  }

  public featureRefusal(feature: Feature): Problem {
    return {
      cause: `needs Karpenter 1.${FIRST_MINOR[feature]} or later, and this pool states 1.${this.minor}.`,
      fix: 'Upgrade Karpenter, then raise the version in Karpenter.selfManaged().',
    };
  }

  public labelRefusal(key: string): string | undefined {
    const domain = key.split('/')[0];
    if (domain.endsWith(EC2_NODE_CLASS.group)) {
      const since = providerLabelSince(key);
      if (since === undefined) return 'is not one of the labels that Karpenter knows in its own domain';
      return since > this.minor
        ? `needs Karpenter 1.${since} or later, and this pool states 1.${this.minor}`
        : undefined;
    }
    return this.supports('openKubernetesDomains') || kubernetesDomainIsOpen(key)
      ? undefined
      : `is in a domain that Karpenter restricts before 1.${FIRST_MINOR.openKubernetesDomains}`;
  }

  public check(check: Check, settings: PoolSettings): void {
    const { ami = DEFAULT_AMI } = settings;
    checkCommonSpec(check, settings, CONTROLLER_TAGS);
    checkDiskSpeed(check, settings);

    checkAmi(check, ami);
    checkBoot(check, settings);
    const fault = knownFault(this.release, settings.kind);
    if (fault) {
      check.fail(fault.message, `${fault.fix} Then state that version in Karpenter.selfManaged().`, 'karpenter');
    }
    if ('ssmParameter' in ami) requireFeature(check, this, 'ssmAmis', 'NodeAmi.fromSsmParameter()');
  }

  public warnings(settings: PoolSettings): Warning[] {
    const { efa } = settings;
    return bootWarnings(settings).concat(
      warningsWhere(
        {
          id: 'latestAmi',
          when: amiVersionOf(settings) === 'latest' && allowsDrift(settings),
          cause: 'The AMI is @latest and the budgets allow drift, so each AMI release replaces the nodes.',
          fix: 'Name a release, or name none and let the deploy pin one.',
          prop: 'ami',
        },
        {
          id: 'efaNeedsRequest',
          when: efa && !this.supports('networkInterfaces'),
          cause: `Before Karpenter 1.11 a node gets EFA interfaces only if its pods request ${EFA_RESOURCE}, and joins no placement group.`,
          fix: 'Have each pod request it, or upgrade Karpenter.',
        },
        {
          id: 'untestedKarpenter',
          when: this.minor > NEWEST_TESTED_MINOR,
          cause: `${this.name} is newer than this library, which checks and renders as for 1.${NEWEST_TESTED_MINOR}.`,
          fix: 'Upgrade the library.',
        },
      ),
    );
  }

  public nodeClassSpec(settings: PoolSettings, facts: PoolFacts): DraftFields<NodeClassSpec> {
    const { ami = DEFAULT_AMI, diskGib = DEFAULT_DISK_GIB } = settings;
    const diskSizes = { data: String(diskGib), os: facts.osDiskGib };
    return {
      ...commonSpec(settings, facts, 'ownerID'),
      ...amiSpec(ami, facts),
      blockDeviceMappings: disksOf(ami.family, diskSizes, facts.rootDevice).map(
        ({ deviceName, gibibytes }, index, disks) => ({
          deviceName,
          rootVolume:
            imageOf(settings) && ami.family === NodeAmiFamily.AL2023 ? (facts.rootVolume ?? undefined) : undefined,
          ebs: {
            volumeSize: `${gibibytes}Gi`,
            volumeType: 'gp3',
            // The last volume holds images and pods.
            ...(index === disks.length - 1 && plainFieldsIn('dataVolume', settings)),
            encrypted: true,
            kmsKeyID: settings.diskKeyArn,
            deleteOnTermination: true,
          },
        }),
      ),
      instanceStorePolicy: settings.instanceStoreRaid0 === false ? undefined : 'RAID0',
      networkInterfaces: settings.efa && this.supports('networkInterfaces') ? facts.networkInterfaces : undefined,
      placementGroupSelector:
        wantsPlacementGroup(settings) && this.supports('placementGroups') ? facts.placementGroup : undefined,
      tags:
        settings.defaultLabels === false
          ? settings.instanceTags
          : { Name: `${settings.clusterName}-${settings.name}`, ...settings.instanceTags },
      ...plainFieldsIn('nodeClass', settings),
    };
  }

  public networkInterfaces(efaCards: readonly number[]): NetworkInterface[] {
    return efaInterfaces(efaCards);
  }

  public expireAfter(wanted: string | undefined): string | undefined {
    return wanted;
  }
}

function amiSpec(ami: AmiSettings, facts: PoolFacts): Pick<NodeClassSpec, 'amiFamily' | 'amiSelectorTerms'> {
  if ('version' in ami) return { amiSelectorTerms: [{ alias: facts.amiAlias }] };
  const { family, ...selector } = ami;
  return {
    amiFamily: family,
    amiSelectorTerms: ['tags' in selector ? { ...selector, tags: tagMap(selector.tags) } : selector],
  };
}

function checkAmi(check: Check, ami: AmiSettings): void {
  check.oneOf('ami family', ami.family ?? '', Object.values(NodeAmiFamily));
  if ('id' in ami) {
    check.matches('ami', ami.id, /^ami-[0-9a-z]+$/, 'Use an id such as ami-0123456789abcdef0.');
  } else if ('ssmParameter' in ami) {
    check.matches('ami', ami.ssmParameter, /^[\w./:-]+$/, 'Use the name or ARN of an SSM parameter.');
  } else if (!('version' in ami)) {
    if ('tags' in ami) checkTagSelector(check, 'NodeAmi.fromTags', ami.tags);
    else check.matches('ami', ami.name, /^.{1,128}$/s, "Use an image's name, in which * matches any text.");
    check.matches(
      'ami owner',
      ami.owner,
      /^(\d{12}|self|amazon|aws-marketplace)$/,
      'Use the 12 digits of an account, "self" or "amazon".',
    );
  } else if (ami.version === KEPT_RELEASE) {
    return;
  } else if (ami.family === NodeAmiFamily.BOTTLEROCKET) {
    check.matches(
      'ami version',
      ami.version,
      /^(latest|v?\d{1,3}\.\d{1,3}\.\d{1,3})$/,
      'Use "latest" or a release such as "v1.50.0".',
    );
  } else {
    check.matches('ami version', ami.version, /^(latest|v\d{8})$/, 'Use "latest" or a release such as "v20261201".');
  }
}
