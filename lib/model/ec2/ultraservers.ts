// An UltraServer is a block whose instances are sold, linked and taken back together.
import { ACCELERATORS, Hardware } from './instance-types';
import { Warning, warningsWhere } from '../warning';

/** The oldest version of Kubernetes on which EKS supports UltraServers. */
export const ULTRASERVER_KUBERNETES = '1.33';

/** The types that are sold only as UltraServers. */
export function isUltraServerType(instanceType: string): boolean {
  return /^(p6e-|trn\d+u\.|trn3)/.test(instanceType);
}

/** Whether its GPUs are linked across nodes with NVLink, which only NVIDIA's DRA driver sets up. */
export function hasNvlinkAcrossNodes(instanceType: string): boolean {
  return instanceType.startsWith('p6e-');
}

/**
 * What a node group must know of an UltraServer's type, which `DescribeInstanceTypes` may leave out.
 * NVIDIA's systems have Arm processors, and the Trainium ones have x86.
 */
export function ultraServerHardware(instanceType: string): Hardware | undefined {
  if (!isUltraServerType(instanceType)) return undefined;
  return hasNvlinkAcrossNodes(instanceType)
    ? { name: instanceType, architecture: 'arm64', accelerator: { resource: ACCELERATORS.nvidia, count: 4 } }
    : { name: instanceType, architecture: 'amd64', accelerator: { resource: ACCELERATORS.neuron, count: 0 } };
}

export function nvlinkWarnings(instanceType = ''): Warning[] {
  return warningsWhere({
    id: 'ultraServerDra',
    when: hasNvlinkAcrossNodes(instanceType),
    cause: `${instanceType} links its GPUs across nodes only with NVIDIA's DRA driver, which this library does not install.`,
    fix: 'Install it as docs/nodegroups.md describes.',
  });
}
