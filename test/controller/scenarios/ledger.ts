// Pools that are broken in ways for which `doctor` has no rule of their own. In each, `status` must show the loss and
// `doctor` must name the object that is at fault.
import { WarmNodes } from '../../../lib';
import { inHours } from '../../support/fixtures';
import { condition, instance } from '../../support/karpenter-objects';
import { job } from '../../support/workload-objects';
import { readyCondition, WAITS_FOR } from '../support/kubelets';
import { minutesUntilOverdue, Scenario, Scenarios } from '../support/scenario';

const gpus = (count: number) => ({ 'nvidia.com/gpu': count });

/** A pool with warm nodes of four GPUs each. */
async function warm(pool: Scenario, size = 1) {
  await pool.deploy(pool.odcr({ size, type: 'g6e.12xlarge' }), { warmNodes: WarmNodes.all() });
  await pool.untilNodes(size);
  return pool.nodes[0].metadata.name;
}

async function expectLoss(pool: Scenario, states: object, id: string, says: string) {
  await pool.untilFinding(id, new RegExp(says));
  const [reservation] = (await pool.status(minutesUntilOverdue(id))).reservations;
  expect(Object.fromEntries(Object.entries(reservation.states).filter(([, count]) => count))).toEqual(states);
}

export function ledgerScenarios({ scenario }: Scenarios) {
  scenario('a maintenance tool leaves its taint on a node', async (pool) => {
    const name = await warm(pool);
    const taint = {
      key: 'example.com/firmware',
      effect: 'NoSchedule',
      timeAdded: inHours(-1).toISOString().replace(/\.\d+/, ''),
    };
    await pool.bed.server.patch(pool.nodes[0], { spec: { taints: [...pool.nodes[0].spec.taints, taint] } });
    await expectLoss(pool, { unusable: 4 }, 'node-takes-no-pods', `${name}.*example.com/firmware`);
  });

  scenario('someone cordons a node', async (pool) => {
    const name = await warm(pool);
    await pool.bed.server.patch(pool.nodes[0], { spec: { unschedulable: true } }, '?fieldManager=kubectl');
    await expectLoss(pool, { unusable: 4 }, 'node-takes-no-pods', `kubectl uncordon ${name}`);
    await pool.follow('node-takes-no-pods');
    await pool.startPod('job', gpus(4));
    await pool.untilRunning(1);
  });

  scenario('a health agent that we have never heard of reports a fault', async (pool) => {
    const name = await warm(pool);
    await pool.bed.server.patch(
      pool.nodes[0],
      { status: { conditions: [readyCondition(), condition('NvLinkFailure')] } },
      '/status',
    );
    await expectLoss(pool, { free: 4 }, 'node-condition-unknown', `${name}.*NvLinkFailure=True`);
  });

  scenario("a pod's Secret is missing", async (pool) => {
    await warm(pool);
    await pool.startPod('job', gpus(4), { metadata: { annotations: { [WAITS_FOR]: 'CreateContainerConfigError' } } });
    await expectLoss(pool, { stuck: 4 }, 'pod-stuck', `${pool.name}-job.*CreateContainerConfigError`);
  });

  scenario('a finalizer keeps a deleted pod', async (pool) => {
    await warm(pool);
    const pod = await pool.startPod('job', gpus(4), { metadata: { finalizers: ['example.com/backup'] } });
    await pool.untilRunning(1);
    await pool.bed.server.remove(pod);
    await expectLoss(pool, { stuck: 4 }, 'pod-stuck', `${pool.name}-job.*should have stopped`);
  });

  scenario('a PodDisruptionBudget blocks a drain', async (pool) => {
    await warm(pool);
    const spec = { minAvailable: 1, selector: { matchLabels: { app: pool.name } } };
    await pool.bed.server.create({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: pool.name, namespace: 'default' },
      spec,
    });
    await pool.startPod('job', gpus(1));
    await pool.untilRunning(1);
    await pool.bed.server.remove(pool.claims[0]);
    await expectLoss(
      pool,
      { working: 1, unusable: 3 },
      'drain-blocked',
      `${pool.name}-job.*PodDisruptionBudget ${pool.name}`,
    );
  });

  const near = {
    requiredDuringSchedulingIgnoredDuringExecution: [
      { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'absent' } } },
    ],
  };
  for (const [what, spec, says] of [
    ['has a gate that nothing lifts', { schedulingGates: [{ name: 'example.com/approval' }] }, 'example.com/approval'],
    ['names a scheduler that is not installed', { schedulerName: 'volcano' }, 'volcano'],
    [
      'mounts a volume claim that does not exist',
      { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'lost' } }] },
      '"lost" not found',
    ],
    ['must run beside a pod that does not exist', { affinity: { podAffinity: near } }, 'pod affinity'],
  ] as const) {
    scenario(`a pod ${what}`, async (pool) => {
      await warm(pool);
      await pool.startPod('job', gpus(4), { spec });
      await expectLoss(pool, { free: 4 }, 'work-waits-beside-idle', `${pool.name}-job.*${says}`);
      expect((await pool.status()).waiting).toMatchObject([{ kind: 'Pod', name: `${pool.name}-job` }]);
    });
  }

  scenario('two pods want the same port of the host', async (pool) => {
    await warm(pool);
    const container = { ports: [{ containerPort: 29500, hostPort: 29500 }] };
    await pool.startPod('first', gpus(1), { container });
    await pool.untilRunning(1);
    await pool.startPod('second', gpus(1), { container });
    await expectLoss(pool, { working: 1, free: 3 }, 'work-waits-beside-idle', `${pool.name}-second.*free ports`);
  });

  scenario('someone suspends a Job and forgets it', async (pool) => {
    await warm(pool);
    await pool.bed.server.create(
      job({ name: pool.name, spec: { suspend: true }, podSpec: { nodeSelector: { 'eks-reserved/pool': pool.name } } }),
    );
    await expectLoss(pool, { free: 4 }, 'work-waits-beside-idle', `Job default/${pool.name}.*suspended`);
  });

  scenario('someone launches an instance of their own into the reservation', async (pool) => {
    const odcr = pool.odcr({ size: 1 });
    await pool.deploy(odcr);
    odcr.reply.AvailableInstanceCount = 0;
    pool.bed.aws.strangers.push(instance('by-hand', { CapacityReservationId: odcr.id }));
    await expectLoss(pool, { elsewhere: 1 }, 'reservation-used-elsewhere', 'i-by-hand');
  });

  scenario('four GPUs are free, two on each node, and a pod wants four', async (pool) => {
    await warm(pool, 2);
    await pool.run(2, gpus(2));
    await pool.untilRunning(2);
    await pool.startPod('large', gpus(4));
    await expectLoss(pool, { working: 4, free: 4 }, 'work-waits-beside-idle', `${pool.name}-large.*No single node`);
  });

  scenario('pods spread over three zones, so one slot of three fills', async (pool) => {
    await pool.deploy(pool.odcr({ size: 3 }));
    const spread = {
      maxSkew: 1,
      minDomains: 3,
      topologyKey: 'topology.kubernetes.io/zone',
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app: pool.name } },
    };
    await pool.run(3, gpus(1), { topologySpreadConstraints: [spread] });
    await pool.untilRunning(1);
    await pool.untilNodes(1);
    await expectLoss(
      pool,
      { working: 1, unlaunched: 2 },
      'work-waits-beside-idle',
      'do not spread these pods over zones',
    );
  });

  scenario('Karpenter launches for a Neuron core, and doctor does not blame the pod', async (pool) => {
    await pool.deploy(pool.odcr({ size: 1, type: 'trn2.48xlarge' }));
    await pool.startPod('job', { 'aws.amazon.com/neuroncore': 2 });
    expect((await pool.findings()).map(({ id }) => id)).not.toContain('pod-cannot-schedule');
    await pool.until('it has an instance', () => pool.claims[0]?.status?.providerID);
  });
}
