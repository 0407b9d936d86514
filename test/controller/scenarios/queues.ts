import { Template } from 'aws-cdk-lib/assertions';
import * as library from '../../../lib';
import { KUEUE_API } from '../../../lib/deploy/queue/names';
import { assemblyOf, TestStack } from '../../support/apps';
import { LATER_FAILURE } from '../../support/cloudformation';
import { inHours } from '../../support/fixtures';
import { blocksOf, runModule } from '../../support/manual';
import { STOPS_IN } from '../support/kubelets';
import { LiveReservation } from '../support/reservation';
import { Scenarios } from '../support/scenario';
import { Teams } from '../support/teams';

// ReservedQueue on the real Kueue and the real Karpenter.

export function queuesScenarios({ scenario }: Scenarios) {
  // docs/performance.md counts the stuck jobs of many copies.
  for (let copy = 0; copy < Number(process.env.QUEUE_COPIES ?? 1); copy++) {
    scenario(
      'two teams run through three blocks of different sizes and zones, with no deploy in between',
      async (pool) => {
        const teams = new Teams(pool, 12);
        const { tags } = teams;
        const first = pool.scheduledBlock({ tags, size: 4, zone: 'a' });
        await teams.deploy();
        await teams.submit('research', 12);
        await teams.submit('product', 12);
        await teams.untilWaiting(/Kueue says/);
        expect([teams.pods('research'), teams.pods('product')]).toEqual([[], []]);
        // Jobs that wait for a block are no fault. The bed's nodes need no device plugin, and so it has none.
        expect((await pool.findings()).filter(({ severity }) => severity !== 'info').map(({ id }) => id)).toEqual([
          'device-plugin-not-found',
        ]);

        let last: LiveReservation | undefined;
        // Each size divides into 3:1 exactly. On two nodes, Kueue would settle on 1:1 or on 2:0, whichever came first.
        for (const [size, zone, research, product] of [
          [4, 'a', 3, 1],
          [12, 'b', 9, 3],
          [8, 'c', 6, 2],
        ] as const) {
          const block = last ? pool.scheduledBlock({ tags, size, zone }) : first;
          if (last) await teams.end(last);
          block.start();
          await teams.untilRunning(research, product, block);

          last = block;
        }
        await teams.end(last!);
        await pool.until('no job has quota', () =>
          [...teams.workloads('research'), ...teams.workloads('product')].every(({ status }) => !status?.admission),
        );
      },
    );
  }

  scenario(
    'a job of three nodes runs, waits whole on a smaller block, and runs again on a larger one',
    async (pool) => {
      const teams = new Teams(pool, 6);
      const { tags } = teams;
      const first = pool.activeBlock({ tags, size: 3 });
      await teams.deploy();
      await teams.submit('research', 1, 3);
      await teams.untilRunning(3, 0, first);

      const small = pool.activeBlock({ tags, size: 2, zone: 'b' });
      await pool.until('the small block has its nodes', () => small.instances.length === 2);
      await teams.end(first);
      await pool.untilNodes(2);
      await teams.untilWaiting(/too large.* 2 of the 3 pods/);
      expect(teams.running('research')).toEqual([]);
      await pool.untilFinding('work-waits-beside-idle', /Job .*job-0.*16 GPUs idle.*too large.*parallelism/);

      small.expire();
      await teams.untilRunning(3, 0, pool.activeBlock({ tags, size: 4, zone: 'c' }));
    },
  );

  for (const [borrower, other, size, alone, shared] of [
    ['product', 'research', 4, [0, 4], [3, 1]],
    // The last preemption makes these shares exactly equal, so it takes place only if Kueue's arithmetic rounds nothing.
    ['research', 'product', 12, [12, 0], [9, 3]],
  ] as const) {
    scenario(`${borrower} alone borrows everything, and gives some back when the other team has work`, async (pool) => {
      const teams = new Teams(pool, size);
      pool.activeBlock({ tags: teams.tags, size });
      await teams.deploy();
      await teams.submit(borrower, size);
      await teams.untilRunning(alone[0], alone[1]);
      await teams.submit(other, 4);
      await teams.untilRunning(shared[0], shared[1]);
      // Jobs that wait for a full block are no fault.
      expect((await pool.findings()).filter(({ severity }) => severity !== 'info')).toEqual([]);
      expect((await pool.status()).namespaces.map(({ working }: any) => working)).toEqual(
        shared.map((nodes) => 8 * nodes),
      );
    });
  }

  scenario('maxAccelerators holds a team back, and lowering it disturbs no running job', async (pool) => {
    const teams = new Teams(pool);
    pool.activeBlock({ tags: teams.tags, size: 3 });
    await teams.deploy({ product: { maxAccelerators: 16 } });
    await pool.untilNodes(3);
    await teams.submit('product', 3);
    await teams.untilWaiting(/quota/);
    await teams.untilRunning(0, 2);
    const uids = () => teams.running('product').map(({ metadata }) => metadata.uid);
    const before = uids();
    await teams.deploy({ product: { maxAccelerators: 8, namespaces: [teams.namespace('product'), 'default'] } });
    await teams.submit('research', 1);
    await teams.untilRunning(1, 2);
    expect(uids()).toEqual(before);
  });

  scenario('a job runs again after it has lost a node', async (pool) => {
    const teams = new Teams(pool);
    const block = pool.activeBlock({ tags: teams.tags, size: 2 });
    await teams.deploy();
    await teams.submit('research', 1, 2);
    await teams.untilRunning(2, 0, block);
    pool.bed.aws.fleet.terminate(block.instances[0].InstanceId);
    await teams.untilRunning(2, 0, block);
  });

  scenario(
    'a job that Kueue has admitted without nodes is reported, and runs once its Workload is deleted',
    async (pool) => {
      const teams = new Teams(pool);
      const { server } = pool.bed;
      const block = pool.activeBlock({ tags: teams.tags, size: 1 });
      await teams.deploy();
      await teams.submit('research', 1);
      await teams.untilRunning(1, 0, block);
      expect((await pool.findings()).map(({ id }) => id)).not.toContain('job-not-placed');

      // The race is rare, so we write what it leaves behind: a Job that is half stopped, and an admission without nodes.
      const [workload] = await server.list(KUEUE_API, 'Workload', teams.namespace('research'));
      const podSetAssignments = [{ ...workload.status.admission.podSetAssignments[0], topologyAssignment: undefined }];
      await server.patch(workload, { status: { admission: { podSetAssignments } } }, '/status');
      await server.patch(teams.job('research', 'job-0'), {
        metadata: { annotations: { 'kueue.x-k8s.io/stopping': 'true' } },
        spec: { suspend: true },
      });
      await pool.until('the job has lost its pod', () => teams.running('research').length === 0);

      await pool.untilFinding('job-not-placed', new RegExp(`job-0.*kubectl delete workload ${workload.metadata.name}`));
      expect((await pool.status()).waiting).toContainEqual(
        expect.objectContaining({ name: 'job-0', reason: 'Kueue has admitted it, but has not started it.' }),
      );
      expect(teams.running('research')).toEqual([]);
      await server.remove(workload);
      await teams.untilRunning(1, 0, block);
    },
  );

  scenario(
    'a move and a rollback disturb no job, diff names the jobs of a removed team, and destroy ends',
    async (pool) => {
      const teams = new Teams(pool);
      const { server } = pool.bed;
      pool.activeBlock({ tags: teams.tags, size: 2 });
      await teams.deploy();
      await teams.submit('research', 1);
      await teams.submit('product', 1);
      await teams.untilRunning(1, 1);
      // Kueue turns the quota 0 into "0" whenever it writes to a queue, and the two mean the same.
      const numbersAsText = (_: string, value: unknown) => (typeof value === 'number' ? String(value) : value);
      const queues = async () =>
        (await server.list(KUEUE_API, 'ClusterQueue'))
          .filter(({ spec }) => spec.cohortName === pool.name)
          .map(({ spec }) => JSON.parse(JSON.stringify(spec, numbersAsText)));
      const state = async () => [
        await queues(),
        [...teams.running('research'), ...teams.running('product')].map(({ metadata }) => metadata.uid),
      ];
      const before = await state();

      await teams.deploy({}, 'Moved');
      const stack = new TestStack({ id: pool.name });
      teams.build(stack, { product: null, research: { share: 5 } });
      await expect(pool.stack.deploy(Template.fromStack(stack).toJSON(), { failAtEnd: true })).rejects.toThrow(
        LATER_FAILURE,
      );
      await pool.bed.anotherPoolGetsANode();
      expect(await state()).toEqual(before);

      const diffOf = (changes: object) =>
        pool.cli(
          'diff',
          assemblyOf((app) => teams.build(app, changes), { id: pool.name }).directory,
          '--fail-on',
          'remove',
          '-o',
          'json',
        );
      expect((await diffOf({})).code).toBe(0);
      const removal = await diffOf({
        product: null,
        research: { namespaces: [teams.namespace('research'), 'absent'] },
      });
      expect([removal.code, removal.stdout]).toEqual([
        1,
        expect.stringMatching(
          /suspends its running jobs: \S+-product\/job-0[^]*The namespace absent does not exist. Create it/,
        ),
      ]);

      await pool.stack.destroy();
      expect(await queues()).toEqual([]);
      expect(
        (await server.list('batch/v1', 'Job', teams.namespace('research'))).map(({ spec }) => spec.suspend),
      ).toEqual([true]);
    },
  );

  scenario("without a wind-down, a job that a block's end would kill gets a warning and a finding", async (pool) => {
    const teams = new Teams(pool);
    pool.activeBlock({ tags: teams.tags, size: 1 });
    await teams.deploy({}, 'Queue', { windDown: { enabled: false } });
    await pool.untilNodes(1);
    const job = teams.job('research', 'naive');

    delete job.spec.template.spec.containers[0].resources.requests;
    expect(await teams.apply(JSON.stringify(job))).toMatch(/Warning.*podFailurePolicy[^]*Warning.*State a request/);
    await pool.untilFinding('job-at-risk', /naive may fail for good/);
    await pool.untilFinding('job-at-risk', /naive states limits without requests/);
  });

  scenario("the manual's app and Job run exactly as they are printed", async (pool) => {
    const { server, pods } = pool.bed;
    pool.activeBlock({ tags: { pool: 'training' }, size: 4 });
    for (const name of ['research', 'product']) {
      await server.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    }
    pool.readValues();
    await pool.deployApp((stack) => {
      runModule(
        blocksOf('docs/kueue.md', 'ts')[1],
        { ...library, cluster: stack.cluster, nodeRole: stack.nodeRole },
        stack,
      );
      return stack.node.findChild('Training') as any;
    });
    expect(await new Teams(pool).apply(blocksOf('docs/kueue.md', 'yaml')[0])).toBe('job.batch/train created\n');
    const running = () =>
      [...pods.values()].filter(
        ({ metadata, status }) => metadata.namespace === 'research' && status.phase === 'Running',
      );
    await pool.until('its four pods run', () => running().length === 4);
  });

  scenario(
    "an extension in the middle of a wind-down gives the block back, and a person's deactivation stays",
    async (pool) => {
      const teams = new Teams(pool);
      const { server } = pool.bed;
      const block = pool.activeBlock({ tags: teams.tags, size: 3 });
      await teams.deploy();
      const slow = teams.job('research', 'slow');
      slow.spec.template.metadata.annotations[STOPS_IN] = '3600';
      await server.create(slow);
      await teams.submit('product', 1);
      await teams.untilRunning(1, 1, block);
      const [{ metadata: old }] = teams.pods('research');
      await server.patch(teams.workloads('product')[0], { spec: { active: false } });
      expect((await pool.status()).next.map(({ event }: any) => event)).toContainEqual(
        expect.stringMatching(/jobs on .* are suspended/),
      );

      block.nearItsDrain();
      await teams.windDown();
      expect(pool.nodes.map(({ spec }) => spec.unschedulable)).toEqual([true, true, true]);
      await teams.untilWaiting(/suspended because its block is ending/);

      block.reply.EndDate = inHours(48);
      const run = teams.windDown();
      await pool.until('the nodes take pods again', () => pool.nodes.every(({ spec }) => !spec.unschedulable));
      // The job would fit on a free node now, and must not start there beside its old pod.
      await pool.bed.anotherPoolGetsANode();
      expect(teams.pods('research').map(({ metadata }) => metadata.uid)).toEqual([old.uid]);
      await server.patch(
        { apiVersion: 'v1', kind: 'Pod', metadata: old },
        { metadata: { annotations: { [STOPS_IN]: '0' } } },
      );
      await run;
      await teams.windDown();
      await teams.untilRunning(1, 0, block);
      expect(teams.workloads('product')[0].spec.active).toBe(false);
    },
  );

  scenario('a queue that 0.3.0 has deployed gains its wind-down, and its running job goes on', async (pool) => {
    const teams = new Teams(pool);
    const block = pool.activeBlock({ tags: teams.tags, size: 1 });
    await teams.deployAsReleased();
    await teams.submit('research', 1);
    await teams.untilRunning(1, 0, block);
    const uids = () => [...teams.running('research'), ...pool.claims].map(({ metadata }) => metadata.uid);
    const before = uids();

    await teams.deploy();
    await pool.untilDriftIsJudged();
    expect([uids(), pool.drifted]).toEqual([before, []]);
    const hasStopped = async () =>
      (await pool.bed.cliLater(20, 'doctor', pool.name, '-o', 'json')).stdout.includes('wind-down-not-running');
    expect(await hasStopped()).toBe(true);

    await teams.end(block);
    await teams.untilRunning(1, 0, pool.activeBlock({ tags: teams.tags, size: 1, zone: 'b' }));
    await teams.windDown();
    await pool.until('a node shows that the wind-down runs', () =>
      pool.nodes.some(({ metadata }) => metadata.annotations['eks-reserved/wind-down-ran']),
    );
  });

  scenario('a missing namespace fails the deploy, and the rollback leaves no queue', async (pool) => {
    const teams = new Teams(pool);
    pool.scheduledBlock({ tags: teams.tags });
    await expect(teams.deploy({ product: { namespaces: ['absent'] } })).rejects.toThrow(
      /namespaces .*absent.* not found/,
    );
    expect((await pool.bed.server.list(KUEUE_API, 'Cohort')).map(({ metadata }) => metadata.name)).not.toContain(
      pool.name,
    );
  });
}
