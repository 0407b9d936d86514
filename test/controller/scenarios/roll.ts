// `roll` on the real Karpenter.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fc from 'fast-check';
import { NodeAmi, WarmNodes } from '../../../lib';
import { DisruptionReason } from '../../../lib/model/kubernetes/disruption';
import { CLI } from '../../support/cli';
import { inHours } from '../../support/fixtures';
import { RollCase, rollCases } from '../../support/roll-cases';
import { readyCondition, STARTS_IN, STOPS_IN } from '../support/kubelets';
import { conditionOf, Scenario, Scenarios } from '../support/scenario';
import { Teams } from '../support/teams';

const GPU = { 'nvidia.com/gpu': 1 };
const WARM = { warmNodes: WarmNodes.all() };

/** A full block whose nodes have all drifted to a new AMI. `prepare` runs before the change. */
async function drifted(pool: Scenario, size: number, prepare = async () => {}) {
  const block = pool.activeBlock({ size, type: 'g6e.xlarge' });
  await pool.deploy(block, { ...WARM, ami: NodeAmi.al2023('v20261101') });
  await pool.untilNodes(size);
  await prepare();
  await pool.deploy(block, { ...WARM, ami: NodeAmi.al2023('v20261201') });
  await pool.until('all have drifted', () => pool.drifted.length === size);
  return block;
}

function spoil({ bed: { kubelets }, name }: Scenario, fault: NonNullable<RollCase['fault']>): void {
  if (fault === 'offers no GPU') kubelets.needPlugins.add(name);
  else kubelets.faults.set(name, fault);
}

const roll = (pool: Scenario, ...flags: string[]) => pool.cli('roll', pool.name, '--yes', '-o', 'json', ...flags);

/** Rolls the pool, and also returns the fewest nodes and the fewest ready pods that it had at any moment. */
async function watchedRoll(pool: Scenario, ...flags: string[]) {
  let fewest = pool.claims.length;
  let fewestReady = pool.readyPods.length;
  const watch = setInterval(() => {
    fewestReady = Math.min(fewestReady, pool.readyPods.length);
    fewest = Math.min(
      fewest,
      pool.claims.filter(
        (claim) => !claim.metadata.deletionTimestamp && conditionOf(claim, 'Registered')?.status === 'True',
      ).length,
    );
  }, 100);
  const result = await roll(pool, ...flags).finally(() => clearInterval(watch));
  return { result, fewest, fewestReady };
}

export function rollScenarios({ scenario }: Scenarios) {
  scenario('a full block of warm nodes is renewed one node at a time, and the empty ones go first', async (pool) => {
    const block = await drifted(pool, 3, async () => {
      await pool.run(1, GPU);
      await pool.untilRunning(1);
    });
    const busy = pool.pods[0].spec.nodeName;
    expect((await roll(pool, '--dry-run')).json()).toMatchObject({
      planned: [expect.anything(), expect.anything(), busy],
      replaced: [],
    });
    expect(pool.claimsEver).toHaveLength(3);

    const { result, fewest } = await watchedRoll(pool);
    expect([result.code, result.json().replaced.at(-1), fewest]).toEqual([0, busy, 2]);
    await pool.untilDriftIsJudged();
    expect([pool.drifted, block.launches]).toEqual([[], 6]);
  });

  scenario('with --max-unavailable 2, two nodes are out at once, and never three', async (pool) => {
    await drifted(pool, 3);
    const { result, fewest } = await watchedRoll(pool, '--max-unavailable', '2');
    expect(result).toMatchObject({ code: 0, stderr: expect.not.stringContaining('error:') });
    expect([result.json().replaced.length, fewest]).toEqual([3, 1]);
  });

  scenario(
    'a node with protected work is left and its pod is named, and --wait takes it when the work ends',
    async (pool) => {
      const { server } = pool.bed;
      const pods: any[] = [];
      await drifted(pool, 3, async () => {
        const spec = { minAvailable: 1, selector: { matchLabels: { serves: pool.name } } };
        await server.create({
          apiVersion: 'policy/v1',
          kind: 'PodDisruptionBudget',
          metadata: { name: pool.name, namespace: 'default' },
          spec,
        });
        pods.push(
          await pool.startPod('training', GPU, {
            metadata: { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } },
          }),
        );
        pods.push(await pool.startPod('serving', GPU, { metadata: { labels: { app: pool.name, serves: pool.name } } }));
        await pool.untilRunning(2);
      });
      const result = await roll(pool);
      expect([result.code, result.json().replaced.length]).toEqual([1, 1]);
      expect(
        result
          .json()
          .left.map(({ because }: any) => because)
          .sort(),
      ).toEqual([
        expect.stringMatching(/-serving .* PodDisruptionBudget/),
        expect.stringMatching(/-training .* karpenter.sh\/do-not-disrupt/),
      ]);
      expect(pool.claims.filter(({ metadata }) => metadata.deletionTimestamp)).toEqual([]);

      const waiting = roll(pool, '--wait');
      for (const pod of pods) await server.remove(pod);
      expect((await waiting).code).toBe(0);
    },
  );

  for (const [fault, says] of [
    ['never joins', /has not joined/],
    ['never ready', /not finished starting/],
    ['offers no GPU', /does not offer all its accelerators/],
    ['reports a failed GPU', /stopped. \[node-faulty\]/],
    ['crashes its pods', /stopped. \[fails-on-new-image\]/],
  ] as const) {
    scenario(`an AMI whose node ${fault} costs one node, and a second run costs none`, async (pool) => {
      const block = await drifted(pool, 3, async () => {
        await pool.run(3, GPU);
        await pool.untilRunning(3);
      });
      spoil(pool, fault);
      // The first three faults are slow to tell from a slow start, so the time-out ends those runs.
      expect(await roll(pool, '--timeout', says.source.startsWith('stopped') ? '10m' : '100s')).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(says),
      });
      const again = await pool.bed.cliLater(5, 'roll', pool.name, '--yes');
      expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining('Nothing was replaced. [') });
      expect([
        pool.drifted.length,
        block.launches,
        pool.readyPods.length >= 2,
        pool.nodes.some(({ spec }) => spec.unschedulable),
      ]).toEqual([2, 4, true, false]);
    });
  }

  scenario('a pod under two budgets keeps its node, and a pod that is not ready does not', async (pool) => {
    await drifted(pool, 1, async () => {
      await pool.run(1, GPU);
      await pool.untilRunning(1);
    });
    for (const name of [pool.name, `${pool.name}-too`]) {
      await pool.addBudget({ maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow' }, name);
    }
    expect((await roll(pool)).json().left).toMatchObject([
      { because: expect.stringContaining('more than one PodDisruptionBudget') },
    ]);

    await pool.bed.server.remove({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: `${pool.name}-too`, namespace: 'default' },
    });
    await pool.bed.server.patch(pool.pods[0], { status: { conditions: [readyCondition('False')] } }, '/status');
    expect((await roll(pool, '--node', pool.nodes[0].metadata.name)).code).toBe(0);
  });

  // These are the first cases of the property test that need neither Kueue nor a fault.
  const sample = fc.sample(
    rollCases.filter(
      ({ fault, jobNodes, services, size }) => !fault && !jobNodes && services.length === 1 && size <= 3,
    ),
    { seed: 1, numRuns: 3 },
  );
  for (const {
    size,
    maxNodes,
    maxUnavailable,
    services: [{ replicas, budget }],
  } of sample) {
    scenario(
      `${replicas} replicas (budget: ${budget}) on ${size} nodes of at most ${maxNodes}, ${maxUnavailable} at a time`,
      async (pool) => {
        const ready = Math.min(size, replicas);
        const block = await drifted(pool, size, async () => {
          await pool.run(replicas, GPU, {}, { [STARTS_IN]: '5' });
          await pool.untilRunning(ready);
          if (budget !== 'none') await pool.addBudget({ maxUnavailable: Number(budget === 'one at a time') });
        });
        await pool.bed.server.patch(pool.nodePool, { spec: { limits: { nodes: String(maxNodes) } } });
        const { result, fewestReady } = await watchedRoll(pool, '--max-unavailable', String(maxUnavailable));
        expect(fewestReady).toBeGreaterThanOrEqual(ready - maxUnavailable);
        expect([pool.readyPods.length, block.instances.length, result.code]).toEqual([
          ready,
          size,
          Number(pool.drifted.length > 0),
        ]);
      },
    );
  }

  for (const [id, status] of [
    ['devices-missing', { allocatable: { 'nvidia.com/gpu': '3' } }],
    ['node-not-ready', { conditions: [readyCondition('Unknown')] }],
  ] as const) {
    scenario(`a user who follows the fix of ${id} gets all the GPUs back`, async (pool) => {
      await pool.deploy(pool.odcr({ size: 1, type: 'g6e.12xlarge' }), WARM);
      await pool.untilNodes(1);
      await pool.bed.server.patch(pool.nodes[0], { status }, '/status');
      await pool.follow(id);
      expect((await pool.status()).reservations[0].states.free).toBe(4);
    });
  }

  scenario('a user who follows the fix of on-demand-beside-idle has the work on the reservation', async (pool) => {
    const block = pool.scheduledBlock({ size: 1 });
    await pool.deploy(block, { fallback: { maxNodes: 1 }, budgets: [{ nodes: '0' }] });
    await pool.run(1, GPU);
    await pool.untilRunning(1);
    block.start();
    await pool.until('Karpenter has found it', () => pool.nodeClass.status.capacityReservations?.length);
    await pool.follow('on-demand-beside-idle');
    await pool.until('it has moved', () => pool.capacityTypes.join() === 'reserved' && pool.readyPods.length === 1);
  });

  scenario('a NodePool that was deleted by hand is reported, and comes back with a new revision', async (pool) => {
    const odcr = pool.odcr({ size: 1 });
    await pool.deploy(odcr, WARM);
    await pool.bed.server.remove(pool.nodePool);
    await pool.untilFinding('nodepool-missing', /revision/);
    await pool.deploy(odcr, { ...WARM, revision: '2' });
    await pool.untilNodes(1);
  });

  scenario('a roll that was interrupted finishes on the next run', async (pool) => {
    const block = await drifted(pool, 2);
    const { server, aws } = pool.bed;
    const child = spawn(process.execPath, [CLI, 'roll', pool.name, '--yes', '--kubeconfig', server.kubeconfig], {
      env: { ...process.env, AWS_ENDPOINT_URL: aws.url },
      stdio: 'ignore',
    });
    const exit = once(child, 'exit');
    await pool.until(
      'a node is going',
      () => pool.drifted.filter(({ metadata }) => !metadata.deletionTimestamp).length < 2,
    );
    child.kill('SIGINT');
    expect((await exit)[0]).toBe(130);
    expect((await roll(pool)).code).toBe(0);
    await pool.untilNodes(2);
    expect(block.launches).toBe(4);
  });

  scenario('for an empty node in a pool without warm nodes, it waits for no replacement', async (pool) => {
    await pool.deploy(pool.activeBlock({ size: 1, type: 'g6e.xlarge' }));
    const pod = await pool.startPod('job', GPU);
    await pool.untilNodes(1);
    await pool.bed.server.remove(pod);
    const result = await roll(pool, '--node', pool.nodes[0].metadata.name);
    expect([result.code, result.json().replaced.length, pool.claimsEver.length]).toEqual([0, 1, 1]);
  });

  scenario('it refuses to start in the last hour of a block', async (pool) => {
    (await drifted(pool, 1)).reply.EndDate = inHours(1.5);
    expect(await roll(pool)).toMatchObject({ code: 1, stderr: expect.stringContaining('no replacement could come') });
    expect(pool.claimsEver).toHaveLength(1);
  });

  for (const [what, budgets, isEvicted] of [
    ['is evicted at once', undefined, true],
    [
      'stays under a budget of 0 for drift',
      [{ nodes: '10%' }, { nodes: '0', reasons: [DisruptionReason.DRIFTED] }],
      false,
    ],
  ] as [string, any, boolean][]) {
    scenario(`when the AMI of a full ODCR with a fallback changes, its pod ${what}`, async (pool) => {
      const odcr = pool.odcr({ size: 1 });
      const deploy = (release: string) =>
        pool.deploy(odcr, { ami: NodeAmi.al2023(release), fallback: { maxNodes: 1 }, budgets });
      await deploy('v20261101');
      await pool.run(1, GPU);
      await pool.untilRunning(1);
      const { uid } = pool.pods[0].metadata;
      await deploy('v20261201');
      if (isEvicted) return void (await pool.until('the pod is evicted', () => !pool.bed.pods.has(uid)));
      await pool.until('it has drifted', () => pool.drifted.length === 1);
      const plan = await pool.cli('roll', pool.name, '--dry-run');
      await pool.bed.anotherPoolGetsANode();
      expect([plan.stderr, pool.bed.pods.has(uid)]).toEqual([
        expect.stringContaining('may pass through the fallback'),
        true,
      ]);
    });
  }
}

export function queuedRollScenarios({ scenario }: Scenarios) {
  scenario('a service of slow replicas and a queued job of four nodes both go through a roll', async (pool) => {
    const teams = new Teams(pool, 6);
    const block = pool.activeBlock({ tags: teams.tags, size: 6 });
    const deploy = (release: string) => Object.assign(teams, { poolProps: { ami: NodeAmi.al2023(release) } }).deploy();
    await deploy('v20261101');
    await pool.untilNodes(6);
    const job = teams.job('research', 'train', 4);
    job.spec.backoffLimit = 0;
    job.spec.template.metadata.annotations[STOPS_IN] = '10';
    await pool.bed.server.create(job);
    await teams.untilRunning(4, 0, block);
    await pool.run(2, { 'nvidia.com/gpu': 8 }, {}, { [STARTS_IN]: '20' });
    await pool.addBudget({ maxUnavailable: 1 });
    await pool.untilRunning(2);
    await deploy('v20261201');
    await pool.until('all have drifted', () => pool.drifted.length === 6);

    const seen = new Set<string>();
    const watch = setInterval(() => teams.pods('research').forEach(({ metadata }) => seen.add(metadata.uid)), 100);
    const { result, fewestReady } = await watchedRoll(pool).finally(() => clearInterval(watch));
    expect(result).toMatchObject({ code: 0, stderr: expect.stringMatching(/suspends Job\s+\S+train/) });
    expect([fewestReady, pool.readyPods.length, seen.size, teams.running('research').length, pool.drifted]).toEqual([
      1,
      2,
      8,
      4,
      [],
    ]);
  });
}
