// A cluster with the real Karpenter controller, scheduler and controller manager, whose instances are pretend.
import { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { getPriority, setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Kubelets, readyCondition } from './kubelets';
import { Kueue } from './kueue';
import { LaunchingAws } from './launching-aws';
import { installOperatorCrds, startOperators } from './operators';
import { controllerDirectory } from '../../../scripts/install-controllers';
import { ApiServer } from '../../e2e/support/api-server';
import { EksEndpoint } from '../../e2e/support/eks-endpoint';
import { binary } from '../../e2e/support/prerequisites';
import { cli, clockAt } from '../../support/cli';
import { REGION } from '../../support/fixtures';
import { capacity, controller, nodeClass, nodePool, oneOf } from '../../support/karpenter-objects';

const FEATURE_GATES = 'ReservedCapacity=true,StaticCapacity=true';
export const KARPENTER_KEY = 'karpenter';
const SYSTEM = { role: 'system' };
const OF_A_KUBELET = { 'kubernetes.io/hostname': 'system', 'kubernetes.io/os': 'linux' };
const BYSTANDER = 'bystander';
/** A scenario that asks the CLI over and over pauses this long, since most wait for one of Karpenter's one-minute polls. */
export const CLI_PAUSE_MS = 6000;

export class Bed {
  public readonly server = new ApiServer();
  public readonly aws = new LaunchingAws();
  /** The live objects, by uid. */
  public nodes = new Map<string, any>();
  public pods = new Map<string, any>();
  public claims = new Map<string, any>();
  public pools = new Map<string, any>();
  public classes = new Map<string, any>();
  /** Every NodeClaim that there has been. */
  public readonly claimsEver: any[] = [];
  public kubelets!: Kubelets;
  /** It runs only once a test has installed it. */
  public readonly kueue = new Kueue(this.server);
  /** EKS's way in for our functions. It too runs only with Kueue. */
  public readonly endpoint = new EksEndpoint(this.server, this.aws);
  private stopOperators?: () => void;
  private probes = 0;
  private karpenter?: ChildProcess;
  private lastCli: Promise<unknown> = Promise.resolve();
  private lastDoctor = 0;
  private readonly nextDoctor = new Map<number, Promise<any[]>>();

  constructor(public readonly version: string) {}

  public async start(): Promise<void> {
    const { server, aws } = this;
    const directory = controllerDirectory(this.version);
    if (!existsSync(directory)) {
      throw new Error(`Karpenter ${this.version} is not built. Run \`npm run test:integration\`.`);
    }
    await Promise.all([server.start('none'), aws.start()]);
    server.installCrds(`${directory}/crds`);
    aws.cluster.endpoint = server.url;

    [this.nodes, this.pods, this.claims, this.pools, this.classes] = await Promise.all([
      server.watch('v1', 'Node'),
      server.watch('v1', 'Pod'),
      server.watch('karpenter.sh/v1', 'NodeClaim', (claim) => this.claimsEver.push(claim)),
      server.watch('karpenter.sh/v1', 'NodePool'),
      server.watch('karpenter.k8s.aws/v1', 'EC2NodeClass'),
    ]);
    this.kubelets = new Kubelets(server, aws, this.nodes, this.pods);
    this.kubelets.start();

    const flags = { 'kubeconfig': server.kubeconfig, 'leader-elect': false, 'secure-port': 0 };
    server.run(binary('kube-scheduler'), flags);
    server.run(binary('kube-controller-manager'), {
      ...flags,
      controllers: 'garbagecollector,disruption,deployment,replicaset,daemonset,job,podgc',
    });
    this.startKarpenter();
    await this.addFurniture();
    await this.anotherPoolGetsANode();
  }

  public async addKueue(withOperators: boolean): Promise<void> {
    if (withOperators) installOperatorCrds(this.server);
    await Promise.all([this.kueue.install(), this.endpoint.start()]);
    this.endpoint.reset();
    if (withOperators) this.stopOperators = await startOperators(this.server);
  }

  public async stop(): Promise<void> {
    try {
      await this.kubelets?.stop();
    } finally {
      await this.server.stop();
      this.aws.stop();
      this.endpoint.stop();
      this.stopOperators?.();
    }
  }

  /** Stops the controller, and has its Deployment say so. */
  public async stopKarpenter(): Promise<void> {
    if (this.karpenter!.kill('SIGKILL')) await once(this.karpenter!, 'exit');
    await this.server.patch(controller(), { spec: { replicas: 0 } });
  }

  /** Starts it anew with these settings, as `helm upgrade` would. */
  public async restartKarpenter(env: Record<string, string> = {}): Promise<void> {
    await this.stopKarpenter();
    const deployment = controller({ version: this.version, gates: FEATURE_GATES, nodeSelector: SYSTEM, env });
    await this.server.patch(deployment, { spec: { ...deployment.spec, replicas: 1 } });
    this.startKarpenter(env);
    await this.anotherPoolGetsANode();
  }

  /** One that only reads takes its turn, as thirty at once would starve each other into their time limits. */
  public cli(...args: string[]) {
    return this.cliLater(0, ...args);
  }

  /** The same, with the CLI's clock this many minutes ahead. */
  public cliLater(minutes: number, ...args: string[]) {
    const run = () =>
      cli([...args, '--kubeconfig', this.server.kubeconfig], {
        AWS_ENDPOINT_URL: this.aws.url,
        ...(minutes > 0 && clockAt(new Date(Date.now() + minutes * 60_000))),
      });
    if (args[0] === 'delete' || args[0] === 'roll') return run();
    const result = this.lastCli.then(run);
    this.lastCli = result;
    return result;
  }

  /** The findings of the next run of `doctor`, which the scenarios that wait for one share. */
  public nextFindings(minutesLater = 0): Promise<any[]> {
    const run = async () => {
      await sleep(Math.max(CLI_PAUSE_MS / 2, this.lastDoctor + CLI_PAUSE_MS - Date.now()));
      const result = await this.cliLater(minutesLater, 'doctor', '-o', 'json');
      this.lastDoctor = Date.now();
      this.nextDoctor.delete(minutesLater);
      return result.json().findings;
    };
    if (!this.nextDoctor.has(minutesLater)) this.nextDoctor.set(minutesLater, run());
    return this.nextDoctor.get(minutesLater)!;
  }

  /** The program gets nothing of this machine's environment, so that it can reach only loopback. */
  private startKarpenter(env: Record<string, string> = {}): void {
    this.karpenter = this.server.run(
      `${controllerDirectory(this.version)}/controller`,
      {},
      {
        KUBECONFIG: this.server.kubeconfig,
        CLUSTER_NAME: this.aws.cluster.name,
        DISABLE_LEADER_ELECTION: 'true',
        FEATURE_GATES,
        METRICS_PORT: '0',
        HEALTH_PROBE_PORT: '0',
        ISOLATED_VPC: 'true',
        AWS_ENDPOINT_URL: this.aws.url,
        AWS_REGION: REGION,
        AWS_ACCESS_KEY_ID: KARPENTER_KEY,
        AWS_SECRET_ACCESS_KEY: 'offline',
        AWS_EC2_METADATA_DISABLED: 'true',
        HOME: this.server.directory,
        ...env,
      },
    );
    // Karpenter polls without a pause when it is busy, and must leave the API server its share of the machine.
    setPriority(this.karpenter.pid!, Math.max(5, getPriority()));
  }

  /** What any cluster has beside our pools: Karpenter's Deployment on a node of its own, and someone else's pool. */
  private async addFurniture(): Promise<void> {
    const resources = { cpu: '8', memory: '32Gi', pods: '110' };
    const requirements = [
      capacity('on-demand'),
      oneOf('node.kubernetes.io/instance-type', 'm5.large'),
      { key: BYSTANDER, operator: 'Exists' },
    ];
    const objects = [
      {
        apiVersion: 'v1',
        kind: 'Node',
        metadata: { name: 'system', labels: { ...SYSTEM, ...OF_A_KUBELET } },
        status: { capacity: resources, allocatable: resources, conditions: [readyCondition()] },
      },
      controller({ version: this.version, gates: FEATURE_GATES, nodeSelector: SYSTEM }),
      { ...nodeClass({ name: `${BYSTANDER}-nodeclass`, ids: [] }), status: undefined },
      // Karpenter makes one disruption at a time, empty nodes first. So this pool's empty nodes must all go at once.
      {
        ...nodePool({
          name: BYSTANDER,
          template: { requirements },
          spec: { disruption: { consolidateAfter: '0s', budgets: [{ nodes: '100%' }] } },
        }),
        status: undefined,
      },
    ];
    for (const object of objects) await this.server.create(object);
  }

  /**
   * Waits until a new pod of someone else's pool runs on a new node.
   * By then Karpenter has also considered every pod that was waiting before it.
   */
  public async anotherPoolGetsANode(seconds = 60): Promise<void> {
    const name = `${BYSTANDER}-${++this.probes}`;
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, namespace: 'default' },
      spec: { nodeSelector: { [BYSTANDER]: name }, containers: [{ name, image: 'example.com/app' }] },
    };
    await this.server.create(pod);
    await this.until('another pool gets a node', seconds, () =>
      [...this.pods.values()].some(({ metadata, status }) => metadata.name === name && status.phase === 'Running'),
    ).finally(() => this.server.remove(pod));
  }

  /** The lines of Karpenter's log that have this text. */
  public logOn(topic: string): string[] {
    const log = readFileSync(`${this.server.directory}/controller.log`, 'utf8');
    return log.split('\n').filter((line) => line.includes(topic));
  }

  /** Waits for a condition, and returns its value. `topic` picks the lines of Karpenter's log that a time-out shows. */
  public async until<T>(what: string, seconds: number, isSo: () => T | Promise<T>, topic = ''): Promise<T> {
    for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(200)) {
      const value = await isSo();
      if (value) return value;
    }
    const lines = this.logOn(topic).slice(-8);
    throw new Error(
      `Waited ${seconds} s in vain until ${what}. Karpenter's log ends:\n${lines.map((line) => line.slice(0, 700)).join('\n')}`,
    );
  }
}
