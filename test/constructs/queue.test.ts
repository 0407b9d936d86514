import { readFileSync } from 'node:fs';
import { AuthenticationMode } from 'aws-cdk-lib/aws-eks';
import { Construct } from 'constructs';
import { loadAll } from 'js-yaml';
import { ReservedQueue, WarmNodes } from '../../lib';
import { sum } from '../../lib/model/collections';
import { parseQuantity } from '../../lib/model/kubernetes/quantities';
import { NodeTaintEffect } from '../../lib/model/kubernetes/taints';
import {
  assemblyOf,
  byId,
  CLUSTER_KINDS,
  CLUSTERS,
  PoolProps,
  resourcesOf,
  synthesize,
  TestStack,
  warningsOf,
} from '../support/apps';
import { useAws } from '../support/aws-server';
import { cli } from '../support/cli';
import { CloudFormation } from '../support/cloudformation';
import { activeBlock, idOf } from '../support/fixtures';

// test/controller/queues.test.ts runs these objects on the real Kueue.

const aws = useAws();

const TEAMS = [
  { name: 'research', namespaces: ['research'], share: 3 },
  { name: 'product', namespaces: ['product', 'demos'], maxAccelerators: 16 },
];
const WARM = { warmNodes: WarmNodes.all() };

function queueIn(stack: TestStack, props: object = {}, pool: PoolProps = WARM, scope: Construct = stack) {
  return new ReservedQueue(scope, 'Queue', {
    cluster: stack.cluster,
    pools: [stack.blockPool(pool)],
    teams: TEAMS,
    ...props,
  });
}
const objectsOf = (props: object = {}) => loadAll(queueIn(new TestStack(), props).toYaml()) as any[];

test.each(CLUSTER_KINDS)('on a cluster of %s, moving the construct changes no resource', (cluster) => {
  const resources = (id: string) =>
    Object.entries<any>(
      synthesize((stack) => queueIn(stack, {}, WARM, new Construct(stack, id)), cluster).Resources,
    ).filter(([, { Type }]) => Type.startsWith('Custom::AWSCDK-EKS-Kubernetes'));
  expect(resources('Here')).toEqual(resources('There'));
  expect(resources('Here').filter(([id]) => id.startsWith('DrainOnDelete'))).toHaveLength(2);
});

test('each team gets a ClusterQueue, with a LocalQueue of the same name in each of its namespaces', () => {
  const queues = objectsOf().filter(({ kind }) => kind.endsWith('Queue'));
  expect(queues.map(({ metadata }) => [metadata.namespace, metadata.name].filter(Boolean).join('/'))).toEqual([
    'training-research',
    'research/training-research',
    'training-product',
    'product/training-product',
    'demos/training-product',
  ]);
  expect(queueIn(new TestStack()).labelsFor('product')).toEqual({ 'kueue.x-k8s.io/queue-name': 'training-product' });
  expect(() => queueIn(new TestStack()).labelsFor('sales')).toThrow('has no team "sales". Use research or product.');
});

test("a pool's flavor is the same whatever the queue is like", () => {
  const flavor = (props: object) =>
    objectsOf(props)
      .slice(0, 2)
      .map(({ metadata, spec }) => [metadata.name, spec]);
  expect(flavor({ queueName: 'other', teams: TEAMS.slice(1), extraResources: ['example.com/fuse'] })).toEqual(
    flavor({}),
  );
});

test.each<[string, object, PoolProps, RegExp]>([
  ['a pool without warm nodes', {}, {}, /training has no warmNodes/],
  [
    "placeholders in a team's namespace",
    {},
    { warmNodes: WarmNodes.all({ namespace: 'demos' }) },
    /in demos, which belongs to the team "product"/,
  ],
  ['no pool', { pools: [] }, WARM, /pools is empty/],
  ['no team', { teams: [] }, WARM, /teams is empty/],
  ['a team twice', { teams: [TEAMS[0], TEAMS[0]] }, WARM, /teams has "research" twice/],
  ['a name that is no label', { teams: [{ ...TEAMS[0], name: "R&D'" }] }, WARM, /teams\[0\].name: "R&D'" is not valid/],
  ['a name that is too long', { queueName: 'q'.repeat(60) }, WARM, /longer than the 63/],
  ['a share of 0', { teams: [{ ...TEAMS[0], share: 0 }] }, WARM, /share: 0 is not valid/],
  ['a share as text', { teams: [{ ...TEAMS[0], share: '3' }] }, WARM, /share is missing or of the wrong type/],
  ['a quota on pods', { extraResources: ['pods'] }, WARM, /hold up the whole queue/],
])('%s is refused', (_, props, pool, says) => {
  expect(() => queueIn(new TestStack(), props, pool)).toThrow(says);
});

test('a queue gets a wind-down for its blocks, unless that is turned off', () => {
  const timers = (build: (stack: TestStack) => unknown) =>
    resourcesOf(synthesize(build), 'AWS::Events::Rule').map(({ Properties }) => Properties.ScheduleExpression);
  expect(timers((stack) => queueIn(stack))).toEqual(['rate(1 minute)']);
  expect(timers((stack) => queueIn(stack, { windDown: { enabled: false } }))).toEqual([]);
  expect(timers((stack) => queueIn(stack, { pools: [stack.odcrPool(WARM)] }))).toEqual([]);
});

test('a cluster without access entries is told how to turn the wind-down off', () => {
  const stack = new TestStack();
  const cluster = CLUSTERS['aws-eks, owned'](new Construct(stack, 'Old'), AuthenticationMode.CONFIG_MAP);
  expect(() => queueIn(stack, { cluster }, { ...WARM, cluster })).toThrow('windDown: { enabled: false }');
});

test("a deploy that would change a flavor's labels is refused before the pool changes", async () => {
  aws.reservations = [activeBlock()];
  const deployment = new CloudFormation({});
  const deploy = (defaultLabels: boolean) =>
    deployment.deploy(synthesize((stack) => queueIn(stack, {}, { ...WARM, defaultLabels })));
  await deploy(true);
  await expect(deploy(false)).rejects.toThrow(/by the label eks-reserved\/pool.*\[flavor-changed\]/);
  expect(deployment.eventsLike(/NodePool/)).toEqual([]);
});

test.each([[[]], [['kube-system']], [['a: b']]])('kueueValues refuses the namespaces %j', (namespaces) => {
  expect(() => ReservedQueue.kueueValues({ namespaces })).toThrow(/^namespaces/);
});

test('one pool cannot be in two queues', () => {
  const stack = new TestStack();
  const props = { cluster: stack.cluster, pools: [stack.blockPool(WARM)], teams: TEAMS };
  new ReservedQueue(stack, 'First', props);
  expect(() => new ReservedQueue(stack, 'Second', { ...props, queueName: 'second' })).toThrow(
    'Gpu/First already has one of these pools',
  );
});

test('a taint that jobs must tolerate themselves gets a warning', () => {
  const taints = [{ key: 'team', effect: NodeTaintEffect.NO_SCHEDULE }];
  expect(Object.keys(warningsOf(queueIn(new TestStack(), {}, { ...WARM, taints })))).toEqual(['queueTaints']);
  expect(warningsOf(queueIn(new TestStack()))).toEqual({});
});

test('the objects are in the review file and in preview', async () => {
  const { directory } = assemblyOf((stack) => queueIn(stack));
  expect(readFileSync(`${directory}/Gpu.nodepools.yaml`, 'utf8')).toContain('kind: Cohort');
  expect((await cli(['preview', directory, '-o', 'json'])).json().queues).toEqual([
    { stack: 'Gpu', name: 'training', objects: objectsOf() },
  ]);
});

test.each<[string, object, string]>([
  ['a new team', { teams: [...TEAMS, { name: 'sales', namespaces: ['sales'] }] }, 'none'],
  ['a lower cap', { teams: [TEAMS[0], { ...TEAMS[1], maxAccelerators: 8 }] }, 'none'],
  ['another share', { teams: [{ ...TEAMS[0], share: 0.5 }, TEAMS[1]] }, 'unknown'],
  ['a removed team', { teams: [TEAMS[0]] }, 'remove'],
  ['another name', { queueName: 'gpus' }, 'remove'],
])('diff judges %s', async (_, props, effect) => {
  const [before, after] = [{}, props].map((each) => assemblyOf((stack) => queueIn(stack, each)).directory);
  const { pools } = (await cli(['diff', after, '--against', before, '-o', 'json'])).json();
  expect(pools.find(({ kind, name }: any) => kind === 'queue' && name === 'training').effect).toBe(effect);
});

// This is the arithmetic of `dominantResourceShare` in Kueue 0.19, which preempts only if the shares then compare as equal.
test.each([1, 2, 3, 7])('with %d pools, shares that are equal are also equal in floating point', (count) => {
  const stack = new TestStack();
  const pools = Array.from({ length: count }, (_, index) =>
    stack.blockPool({ ...WARM, reservations: byId(idOf(index)) }, `Pool${index}`),
  );
  const extraResources = ['nvidia.com/mig-1g.10gb'];
  const queue = new ReservedQueue(stack, 'Queue', { cluster: stack.cluster, pools, teams: TEAMS, extraResources });
  const { spec } = (loadAll(queue.toYaml()) as any[]).find(({ kind }) => kind === 'Cohort');
  const quotas = spec.resourceGroups[0].flavors.flatMap(({ resources }: any) => resources);
  for (const resource of ['nvidia.com/gpu', 'aws.amazon.com/neuron', 'aws.amazon.com/neuroncore', ...extraResources]) {
    const own = quotas.filter(({ name }: any) => name === resource);
    const lendable = sum(own.map(({ nominalQuota }: any) => parseQuantity(nominalQuota)));
    const shareOf = (held: number, weight: number) => (held * 1000) / lendable / weight;
    const held = Array.from({ length: 100 }, (_, index) => index + 1);
    for (const weight of [3, 5, 7]) {
      expect(held.filter((each) => shareOf(each * weight, weight) !== shareOf(each, 1))).toEqual([]);
    }
  }
});
