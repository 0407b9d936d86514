// The quotas of a queue's Cohort. They are so large that they never limit anything. Kueue measures a team's share by the
// scarcest resource, and that must be the accelerators.
import { unique } from '../../model/collections';
import { EFA_RESOURCE } from '../../model/ec2/efa';
import { ACCELERATORS } from '../../model/ec2/instance-types';
import { acceleratorOfResource } from '../../model/kubernetes/accelerators';

/**
 * Kueue divides 1,000 times what a team holds by the quota of all pools together, in floating point. With 1,000 times a
 * power of two, that rounds nothing. Otherwise two equal shares can differ, and a team keeps a node that is another's.
 */
const WHOLE_ACCELERATORS = 1000 * 2 ** 10;
const PARTS_OF_ACCELERATORS = 8 * WHOLE_ACCELERATORS;

const COUNTED = [...Object.values(ACCELERATORS), 'aws.amazon.com/neuroncore', 'cpu', EFA_RESOURCE];
const IN_BYTES = ['memory', 'hugepages-2Mi', 'hugepages-1Gi', 'ephemeral-storage'];

export function coveredResources(extraResources: readonly string[]): string[] {
  return unique([...extraResources, ...COUNTED, ...IN_BYTES]);
}

/** The quota of one flavor. The pools divide the accelerators between them, and the first gets the remainder. */
export function nominalQuota(resource: string, poolCount: number, poolIndex?: number): string {
  const accelerator = acceleratorOfResource(resource);
  if (!accelerator) return IN_BYTES.includes(resource) ? '4Ei' : '1G';
  const total = accelerator === resource ? WHOLE_ACCELERATORS : PARTS_OF_ACCELERATORS;
  return String(Math.floor(total / poolCount) + (poolIndex === 0 ? total % poolCount : 0));
}
