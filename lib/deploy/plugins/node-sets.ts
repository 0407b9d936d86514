// Says which plugins each pool or group needs. AL2023 has none built in, Bottlerocket has NVIDIA's, and EKS Auto Mode
// has all three.
import { NodeSet, PluginName } from './charts';
import { NodeAmiFamily } from '../../model/ec2/disks';
import { EFA_RESOURCE } from '../../model/ec2/efa';
import { LABELS } from '../../model/kubernetes/requirements';
import { NodeTaint, tolerationOf } from '../../model/kubernetes/taints';
import { Warning, warningsWhere } from '../../model/warning';
import { tolerationsOf } from '../pool/defaults';
import { nodePoolNames, POOL_LABEL } from '../pool/names';
import { PoolSettings } from '../pool/settings';

export function poolNodes(settings: PoolSettings): NodeSet {
  const { name, ami, efa, karpenter, startupTaints = [] } = settings;
  const needs = {
    nvidia: lacksNvidia(ami?.family) ? { 'karpenter.k8s.aws/instance-gpu-manufacturer': 'nvidia' } : undefined,
    neuron: { 'karpenter.k8s.aws/instance-accelerator-manufacturer': 'aws' },
    efa: efa ? {} : undefined,
  };
  return {
    label:
      settings.defaultLabels === false
        ? { key: LABELS.nodePool, values: nodePoolNames(settings) }
        : { key: POOL_LABEL, values: [name] },
    // The plugins tolerate startup taints, because the program that removes such a taint may be waiting for the
    // devices.
    tolerations: [...tolerationsOf(settings), ...startupTaints.map(tolerationOf)],
    needs: karpenter.flavour === 'auto-mode' ? {} : needs,
  };
}

export interface GroupNodes {
  readonly name: string;
  readonly amiFamily: NodeAmiFamily;
  readonly hasEfa: boolean;
  readonly taints?: readonly NodeTaint[];
  /** The instance type if it has NVIDIA GPUs, and otherwise a name that matches no type. */
  readonly nvidiaType: string;
  readonly neuronType: string;
}

export function groupNodes({ name, amiFamily, hasEfa, taints = [], nvidiaType, neuronType }: GroupNodes): NodeSet {
  return {
    label: { key: 'eks.amazonaws.com/nodegroup', values: [name] },
    tolerations: taints.map(tolerationOf),
    needs: {
      nvidia: lacksNvidia(amiFamily) ? { [LABELS.instanceType]: nvidiaType } : undefined,
      neuron: { [LABELS.instanceType]: neuronType },
      efa: hasEfa ? {} : undefined,
    },
  };
}

function lacksNvidia(family: NodeAmiFamily | undefined): boolean {
  return family !== NodeAmiFamily.BOTTLEROCKET;
}

/**
 * Warns that plugins which we do not install will not tolerate the EFA taint. We cannot drop the taint, because that
 * would replace the nodes. `ownPlugins` is absent if no `DevicePlugins` serves the pool.
 */
export function stockPluginWarnings(
  { efa, taints, karpenter }: PoolSettings,
  ownPlugins?: readonly PluginName[],
): Warning[] {
  const toleration = `{ key: '${EFA_RESOURCE}', operator: 'Exists', effect: 'NoSchedule' }`;
  const fix = !ownPlugins
    ? `Give this pool to DevicePlugins, or add ${toleration} to the tolerations of your own plugins.`
    : `Add ${toleration} to the tolerations of the plugins that you install yourself.`;
  const notes = [
    ...((ownPlugins?.includes('nvidia') ?? true)
      ? ["With NVIDIA's operator, add it to both daemonsets.tolerations and node-feature-discovery.worker.tolerations."]
      : []),
    ...((ownPlugins?.includes('efa') ?? true) ? ["EFA's plugin must tolerate the accelerator's taint too."] : []),
  ];
  return warningsWhere({
    id: 'efaTaint',
    when: efa && !taints && karpenter.flavour !== 'auto-mode' && notes.length > 0,
    cause: `With efa the nodes have the taint ${EFA_RESOURCE}, which no vendor's device plugin tolerates, so no pod could use their GPUs or EFA.`,
    fix: `${fix} ${notes.join(' ')}`,
  });
}
