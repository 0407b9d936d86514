import { writeFileSync } from 'node:fs';
import { patientConfig } from '../../../lib/clients/aws';
import { Eks } from '../../../lib/clients/eks';
import { eksConnection } from '../../../lib/clients/eks-connection';
import { NODES } from '../../../lib/clients/karpenter';
import { Kubernetes } from '../../../lib/clients/kubernetes';
import { KUEUE_API } from '../../../lib/deploy/queue/names';
import { conditionOf, Scenarios } from '../support/scenario';
import { Teams } from '../support/teams';
import { JOBS, trainingJob } from '../support/training-jobs';

// Each kind of training job on its real operator. These scenarios change Kueue or the function's rights, so they run one
// at a time.

const KINDS = Object.keys(JOBS);

/** The pods that Kueue has placed for the job of this kind. */
function podsOf(teams: Teams, kind: string): any[] {
  const workload = teams.workloads('research').find(({ metadata }) => metadata.ownerReferences[0].kind === kind);
  return teams
    .pods('research')
    .filter(({ metadata }) => workload && metadata.annotations?.['kueue.x-k8s.io/workload'] === workload.metadata.name);
}

const runs = (teams: Teams, kind: string) =>
  podsOf(teams, kind).filter(({ metadata, status }) => status.phase === 'Running' && !metadata.deletionTimestamp)
    .length === JOBS[kind].pods;

export function trainingScenarios({ scenario }: Scenarios) {
  scenario('a job of each kind runs through three blocks of different zones, and counts no failure', async (pool) => {
    const teams = new Teams(pool, 10);
    const { server, kubelets, endpoint } = pool.bed;
    const blockIn = (zone: 'a' | 'b' | 'c') => pool.scheduledBlock({ tags: teams.tags, size: 10, zone });
    const first = blockIn('a');
    await teams.deploy();
    // From here on the function has just the rights that its stack gives it.
    endpoint.groups = pool.stack.ofType('AWS::EKS::AccessEntry')[0].properties.KubernetesGroups;
    for (const kind of KINDS) await server.create(trainingJob(kind, teams.namespace('research')));

    const seconds: Record<string, number[]> = Object.fromEntries(KINDS.map((kind) => [kind, []]));
    for (const zone of ['a', 'b', 'c'] as const) {
      const block = zone === 'a' ? first : blockIn(zone);
      block.start();
      const started = Date.now();
      await Promise.all(
        KINDS.map(async (kind) => {
          await pool.until(`the ${kind} runs in zone ${zone}`, () => runs(teams, kind));
          seconds[kind].push(Math.round((Date.now() - started) / 1000));
        }),
      );
      const pods = KINDS.flatMap((kind) => podsOf(teams, kind));
      expect(pods.find(({ metadata }) => metadata.labels['ray.io/node-type'] === 'head').spec.nodeName).toBe('system');

      block.nearItsDrain();
      await teams.windDown();
      const onTheBlock = pods.filter(({ spec }) => spec.nodeName !== 'system');
      expect(
        onTheBlock.filter(({ metadata }) => !kubelets.signalled.has(metadata.uid)).map(({ metadata }) => metadata.name),
      ).toEqual([]);
      expect(pool.claims.filter(({ metadata }) => metadata.deletionTimestamp)).toEqual([]);
      await pool.until('each job is back in its queue', () =>
        teams.workloads('research').every(({ spec, status }) => spec.active && !status.admission),
      );
      block.expire();
      await pool.untilNodes(0);
    }

    for (const kind of KINDS) {
      const [{ status }] = await server.list(JOBS[kind].apiVersion, kind, teams.namespace('research'));
      const failures = [
        status.failed,
        status.restarts,
        ...Object.values<any>(status.replicaStatuses ?? {}).map(({ failed }) => failed),
      ];
      expect([kind, failures.filter(Boolean), conditionOf({ status }, 'Failed')?.status ?? 'False']).toEqual([
        kind,
        [],
        'False',
      ]);
    }
    if (process.env.RESUME_TIMES) writeFileSync(process.env.RESUME_TIMES, JSON.stringify(seconds));

    const { namespace, name } = teams.workloads('research')[0].metadata;
    const kubernetes = new Kubernetes(await eksConnection(new Eks(patientConfig()), 'prod'));
    await expect(kubernetes.patch(NODES, { name: 'system' }, { spec: { unschedulable: true } })).rejects.toThrow(
      'only the nodes and the Workloads of its own queue',
    );
    const workloads = { api: `/apis/${KUEUE_API}`, plural: 'workloads' };
    await expect(kubernetes.patch(workloads, { namespace, name }, { spec: { priority: 9 } })).rejects.toThrow(
      'The wind-down may',
    );
    endpoint.reset();
  });

  scenario(
    'each job that can never be admitted is told from one that is too large, with the field to change',
    async (pool) => {
      const teams = new Teams(pool);
      const namespace = teams.namespace('research');
      pool.activeBlock({ tags: teams.tags, size: 2 });
      await teams.deploy();
      await pool.untilNodes(2);

      const nccl = trainingJob('MPIJob', namespace, 'nccl');
      delete nccl.spec.mpiReplicaSpecs.Launcher.template.spec.containers[0].resources;
      expect(await teams.apply(JSON.stringify(nccl))).toMatch(/Warning.*requests nothing/);

      const layered = teams.job('research', 'layered');
      layered.spec.template.metadata.annotations = {
        'kueue.x-k8s.io/podset-preferred-topology': 'topology.k8s.aws/network-node-layer-3',
      };
      expect(await teams.apply(JSON.stringify(layered))).toMatch(/Warning.*Take the annotation/);

      const large = trainingJob('RayJob', namespace, 'large');
      Object.assign(large.spec.rayClusterSpec.workerGroupSpecs[0], { replicas: 3, maxReplicas: 3 });
      const lost = trainingJob('RayJob', namespace, 'lost');
      lost.spec.rayClusterSpec.headGroupSpec.template.spec.nodeSelector = { role: 'absent' };
      const device = teams.job('research', 'device');
      Object.values<any>(device.spec.template.spec.containers[0].resources).forEach(
        (amounts) => (amounts['example.com/fuse'] = 1),
      );
      for (const node of pool.nodes) {
        const fuse = { 'example.com/fuse': '1' };
        await pool.bed.server.patch(node, { status: { capacity: fuse, allocatable: fuse } }, '/status');
      }
      for (const job of [large, lost, device]) await pool.bed.server.create(job);

      await teams.untilRunning(1, 0);
      await pool.until('each has a Workload', () => teams.workloads('research').length === 5);
      const verdicts = (await pool.status()).waiting.map(({ name, verdict, fix }: any) => [name, `${verdict}: ${fix}`]);
      expect(Object.fromEntries(verdicts)).toEqual({
        nccl: expect.stringMatching(/^never: .*resources.requests/),
        layered: expect.stringMatching(/^never: Take out its annotation/),
        lost: expect.stringMatching(/^never: .*nodeSelector.*head/),
        large: expect.stringMatching(/^too-large: .*replicas/),
      });
      await pool.untilFinding('job-never-admitted', /MPIJob \S+nccl.*launcher requests nothing/);
    },
  );

  scenario(
    'doctor tells of a Kueue that is down or badly set up, and a deploy waits for its webhooks',
    async (pool) => {
      const teams = new Teams(pool);
      const { server, kueue } = pool.bed;
      pool.scheduledBlock({ tags: teams.tags });
      await kueue.stop();
      // Only the teams' namespaces depend on Kueue's webhooks.
      await pool.bed.anotherPoolGetsANode();

      const deploy = teams.deploy();
      await pool.until('the deploy waits', () => pool.stack.eventsLike(/KueueAnswers/).length > 0);
      await kueue.start({ fairSharing: undefined, integrations: { frameworks: ['batch/job'] } });
      await deploy;

      await pool.untilFinding('shares-ignored', /LessThanOrEqualToFinalShare/);
      await server.create(trainingJob('PyTorchJob', teams.namespace('research')));
      await pool.untilFinding(
        'job-bypasses-queue',
        /PyTorchJob \S+pytorchjob.*kubeflow.org\/pytorchjob to integrations.frameworks/,
      );
      await server.remove({
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: `${pool.name}-warm`, namespace: 'kube-system' },
      });
      await pool.untilFinding('queue-cannot-admit', /no warm nodes/);
      await kueue.stop();
      await pool.untilFinding('queue-cannot-admit', /no ready replica/);
    },
  );
}
