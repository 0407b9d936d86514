// The Kueue objects of a `ReservedQueue`. None of them holds the size of a reservation. Kueue's topology-aware
// scheduling admits a job only if running nodes have room for all of it, so the warm nodes are the real quota.
import { jobPolicy } from './job-policy';
import {
  flavorName,
  KUEUE_API,
  otherNodesName,
  RESERVED_QUEUE_LABEL,
  teamQueueName,
  TOPOLOGY_LEVELS,
  WIND_DOWN_ANNOTATION,
} from './names';
import { coveredResources, nominalQuota } from './quotas';
import { DEFAULT_TAINT_KEYS, QueueSettings } from './settings';
import { fingerprint } from '../../model/fingerprint';
import { acceleratorOfResource } from '../../model/kubernetes/accelerators';
import { KubernetesObject } from '../../model/kubernetes/objects';
import { LABELS, oneOf } from '../../model/kubernetes/requirements';
import { MANAGED_BY, STACK_ANNOTATION } from '../pool/names';

const TOPOLOGY = { levels: TOPOLOGY_LEVELS.map((nodeLabel) => ({ nodeLabel })) };

/** A pod that asks for nothing else, such as a Ray head, may run on the cluster's other nodes. */
const ON_OTHER_NODES = ['cpu', 'memory', 'ephemeral-storage'];

export type QueueObject = KubernetesObject<Record<string, unknown>> & {
  readonly apiVersion: string;
  readonly kind: string;
};

/** The objects in the order in which they are created. Each refers only to objects before it. */
export function renderQueue(settings: QueueSettings): QueueObject[] {
  const { name, stackName, pools, teams, extraResources } = settings;
  const object = (
    kind: string,
    objectName: string,
    spec: Record<string, unknown>,
    {
      apiVersion = KUEUE_API,
      namespace,
      annotations,
    }: { apiVersion?: string; namespace?: string; annotations?: object } = {},
  ): QueueObject => ({
    apiVersion,
    kind,
    metadata: {
      name: objectName,
      ...(namespace && { namespace }),
      labels: { ...MANAGED_BY, [RESERVED_QUEUE_LABEL]: name },
      annotations: { [STACK_ANNOTATION]: stackName, ...annotations },
    },
    spec,
  });
  const otherNodes = otherNodesName(name);
  const resources = coveredResources(extraResources);
  const resourceGroups = (quotaOf: (resource: string, poolIndex?: number) => object): object[] => [
    {
      coveredResources: resources,
      flavors: [
        // If this flavor came last, Kueue would never admit a job whose head selects a CPU node.
        {
          name: otherNodes,
          resources: resources.map((resource) => ({
            name: resource,
            ...(ON_OTHER_NODES.includes(resource) ? quotaOf(resource) : { nominalQuota: 0 }),
          })),
        },
        ...pools.map((pool, index) => ({
          name: flavorName(pool),
          resources: resources.map((resource) => ({ name: resource, ...quotaOf(resource, index) })),
        })),
      ],
    },
  ];

  // A new flavor over busy nodes would book them twice. So a flavor depends on nothing but its pool's name.
  const flavors = pools.flatMap((pool) => {
    const topologyName = `${pool.name.slice(0, 54).replace(/[.-]+$/, '')}-${fingerprint([pool.name, TOPOLOGY])}`;
    return [
      object('Topology', topologyName, TOPOLOGY),
      object(
        'ResourceFlavor',
        flavorName(pool),
        {
          topologyName,
          nodeLabels: { ...pool.nodeSelector, [LABELS.capacityType]: 'reserved' },
          tolerations: DEFAULT_TAINT_KEYS.map((key) => ({ key, operator: 'Exists', effect: 'NoSchedule' })),
        },
        { annotations: settings.windsDown && pool.isBlock ? { [WIND_DOWN_ANNOTATION]: 'on' } : {} },
      ),
    ];
  });

  const queues = teams.flatMap(({ name: team, namespaces, share = 1, maxAccelerators }) => {
    const clusterQueue = teamQueueName(settings, team);
    const isCapped = (resource: string): boolean =>
      maxAccelerators !== undefined && acceleratorOfResource(resource) === resource;
    return [
      object('ClusterQueue', clusterQueue, {
        cohortName: name,
        fairSharing: { weight: String(share) },
        namespaceSelector: { matchExpressions: [oneOf('kubernetes.io/metadata.name', namespaces)] },
        // Nodes join one by one. With `LowerPriority`, small new jobs would keep an older large one out.
        preemption: { reclaimWithinCohort: 'Any', withinClusterQueue: 'LowerOrNewerEqualPriority' },
        resourceGroups: resourceGroups((resource) => ({
          nominalQuota: 0,
          ...(isCapped(resource) && { borrowingLimit: maxAccelerators }),
        })),
      }),
      ...namespaces.map((namespace) => object('LocalQueue', clusterQueue, { clusterQueue }, { namespace })),
    ];
  });

  const policyName = `eks-reserved-${name}-jobs`;
  const admission = { apiVersion: 'admissionregistration.k8s.io/v1' };
  return [
    ...flavors,
    object('Topology', otherNodes, { levels: [{ nodeLabel: LABELS.hostname }] }),
    object('ResourceFlavor', otherNodes, { topologyName: otherNodes, nodeLabels: { 'kubernetes.io/os': 'linux' } }),
    object('Cohort', name, {
      resourceGroups: resourceGroups((resource, index) => ({
        nominalQuota: nominalQuota(resource, pools.length, index),
      })),
    }),
    ...queues,
    object('ValidatingAdmissionPolicy', policyName, jobPolicy(settings), admission),
    object('ValidatingAdmissionPolicyBinding', policyName, { policyName, validationActions: ['Warn'] }, admission),
  ];
}
