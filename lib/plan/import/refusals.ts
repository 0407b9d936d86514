// The live pools that our constructs cannot make. Each refusal starts with the live field that is in the way.
import { ownMetadata } from './patches';
import { POOL_ANNOTATIONS, WARM_LABEL } from '../../deploy/pool/names';
import { REMOVE } from '../../deploy/pool/overrides';
import { Part } from '../../deploy/pool/parts';
import { PoolObjects } from '../../deploy/pool/render';
import { DeploymentObject } from '../../model/kubernetes/objects';
import { LABELS } from '../../model/kubernetes/requirements';
import { Mistake, Problem } from '../../model/mistake';
import { PLACEHOLDER_PATTERN } from '../../model/placeholders';
import { quote } from '../../model/prose';
import { PoolView } from '../../operate/snapshot/pool-view';
import { LiveCluster } from '../diff/pools';

/** CloudFormation, CDK or this library would take such text for an instruction, and none of them can escape it. */
const NOT_TEXT = new RegExp(`\\{\\{resolve:|[$#]\\{Token\\[|${PLACEHOLDER_PATTERN}|^${REMOVE}$`);

/** For each prop that no override can replace, the field of the live object that it comes from. */
const LIVE_FIELDS: [prop: RegExp, field: string][] = [
  [/^(reservations|Reservation|ownerId|instanceMatchCriteria|karpenter)/, 'spec.capacityReservationSelectorTerms'],
  [/^node(Pool|Class)Name/, 'metadata.name'],
  [/^(nodeRole|instanceProfile)/, 'spec.role'],
  [/^subnet/, 'spec.subnetSelectorTerms'],
  [/^securityGroup/, 'spec.securityGroupSelectorTerms'],
  [/^(instanceTypes|requirements|fallback\.(instanceTypes|requirements))/, 'spec.template.spec.requirements'],
  [/^(maxNodes|fallback)/, 'spec.limits'],
  [/^warmNodes/, 'spec.replicas'],
];

/** Throws the same error again, with the live field before each problem. */
export function withLiveFields(error: unknown): never {
  if (!(error instanceof Mistake)) throw error;
  const fieldOf = ({ prop = '' }: Problem): string =>
    LIVE_FIELDS.find(([pattern]) => pattern.test(prop))?.[1] ?? 'spec';
  throw new Mistake(
    ...error.problems.map((problem) => ({ ...problem, cause: `${fieldOf(problem)}: ${problem.cause}` })),
  );
}

/** The objects of a pool that can be adopted. */
export function adoptableObjects(view: PoolView, { views, objects }: LiveCluster): PoolObjects {
  const { pool: nodePool, nodeClass, name, className } = view;
  if (!nodeClass) {
    throw new Mistake({
      cause: `spec.template.spec.nodeClassRef: ${className} does not exist.`,
      fix: 'Create that class, and import the pool again.',
    });
  }
  if (view.isAutoMode && view.classRef.name === 'default') {
    throw new Mistake({
      cause:
        'spec.template.spec.nodeClassRef: EKS manages the NodeClass default, and another class would replace every node.',
      fix: 'Add a new pool to your app, and move the work to it.',
    });
  }
  if (view.selectors.length === 0 || !view.allowsReserved) {
    const cause = view.allowsReserved
      ? `spec.capacityReservationSelectorTerms: ${className} selects no reservation`
      : `spec.template.spec.requirements: ${LABELS.capacityType} does not allow reserved`;
    throw new Mistake({
      cause: `${cause}, and our pools are for reservations.`,
      fix: 'Add that to the live pool first, which replaces no node.',
    });
  }
  const untagged = view.selectors.findIndex((selector) => selector.by === 'tags' && selector.tags.length === 0);
  if (untagged >= 0) {
    throw new Mistake({
      cause: `spec.capacityReservationSelectorTerms[${untagged}] has neither an id nor tags, and our pools select by one of those.`,
      fix: 'Tag the reservations and add that tag to the term first, which replaces no node.',
    });
  }
  if (nodePool.spec.replicas !== undefined) {
    throw new Mistake({
      cause:
        'spec.replicas: this NodePool is static. Our pools are not, and Karpenter cannot change one kind into the other.',
      fix: 'Add a pool with warmNodes beside it, and then delete this one.',
    });
  }
  for (const object of [nodePool, nodeClass]) requireText({ spec: object.spec, metadata: ownMetadata(object) }, []);

  // A part that a retained pool has left behind is no longer the pool's.
  const parts = nodePool.metadata.annotations?.[POOL_ANNOTATIONS.parts];
  const has = (part: Part): boolean => parts?.includes(part) ?? true;
  const placeholders = [...objects.values()].find(
    ({ kind, metadata }) => kind === 'Deployment' && metadata.labels?.[WARM_LABEL] === name,
  );
  return {
    nodePool,
    nodeClass,
    fallbackPool: has('fallback') ? views.find(({ fallbackOf }) => fallbackOf === name)?.pool : undefined,
    warmDeployment: has('warmNodes') ? (placeholders as DeploymentObject | undefined) : undefined,
  };
}

function requireText(value: unknown, keys: readonly string[]): void {
  if (keys.at(-1) === '__proto__') {
    throw new Mistake({
      cause: `${keys.join('.')} has a name that CDK drops from a template.`,
      fix: 'Give it another name in the live object first.',
    });
  }
  const [found] = NOT_TEXT.exec(keys.at(-1) ?? '') ?? (typeof value === 'string' ? NOT_TEXT.exec(value) : null) ?? [];
  if (found) {
    throw new Mistake({
      cause: `${keys.join('.')} holds ${quote(found)}, which a deploy would take for a reference and replace.`,
      fix: 'Write it another way in the live object first.',
    });
  }
  if (typeof value === 'object' && value) {
    Object.entries(value).forEach(([key, field]) => requireText(field, [...keys, key]));
  }
}
