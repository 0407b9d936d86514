// Two teams that share a scenario's pool through a ReservedQueue.
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Construct } from 'constructs';
import { load } from 'js-yaml';
import { CLI_PAUSE_MS } from './bed';
import { LiveReservation } from './reservation';
import { Scenario } from './scenario';
import { Reservation, ReservedQueue, WarmNodes } from '../../../lib';
import { binary } from '../../e2e/support/prerequisites';
import { PoolProps, TestStack } from '../../support/apps';
import { run } from '../../support/cli';
import { bundledHandler } from '../../support/handlers';
import { blocksOf } from '../../support/manual';

export type Team = 'research' | 'product';

export class Teams {
  public readonly tags;
  public poolProps: PoolProps = {};

  /** Each warm node that has no slot is a pod that waits, and many of those keep the whole cluster busy. */
  constructor(
    private readonly pool: Scenario,
    private readonly mostNodes = 4,
  ) {
    this.tags = { pool: pool.name };
  }

  public namespace = (team: Team) => `${this.pool.name}-${team}`;

  /** The app, with a pool that follows the scenario's tag. */
  public build(stack: TestStack, changes: Partial<Record<Team, object | null>> = {}, id = 'Queue', props: object = {}) {
    const pool = stack.blockPool({
      nodePoolName: this.pool.name,
      reservations: [Reservation.fromTags(this.tags)],
      warmNodes: WarmNodes.upTo(this.mostNodes),
      ...this.poolProps,
    });
    const teams = this.teams(changes);
    new ReservedQueue(new Construct(stack, id), 'Queue', { cluster: stack.cluster, pools: [pool], teams, ...props });
    return pool;
  }

  public async deploy(...[changes, id, props]: [Parameters<Teams['build']>[1]?, string?, object?]): Promise<void> {
    await this.createNamespaces();
    this.pool.readValues();
    await this.pool.deployApp((stack) => this.build(stack, changes, id, props));
  }

  /** The same app, with the constructs of release 0.3.0. */
  public async deployAsReleased(): Promise<void> {
    await this.createNamespaces();
    await this.pool.deployAppAsReleased((stack, library) => {
      const { cluster, nodeRole } = stack;
      const pool = new library.CapacityBlockNodePool(stack, 'Training', {
        cluster,
        nodeRole,
        nodePoolName: this.pool.name,
        reservations: [library.Reservation.fromTags(this.tags)],
        warmNodes: library.WarmNodes.upTo(this.mostNodes),
      });
      new library.ReservedQueue(new Construct(stack, 'Queue'), 'Queue', {
        cluster,
        pools: [pool],
        teams: this.teams(),
      });
      return pool;
    });
  }

  private teams(changes: Partial<Record<Team, object | null>> = {}) {
    return (['research', 'product'] as const)
      .filter((name) => changes[name] !== null)
      .map((name) => ({
        name,
        namespaces: [this.namespace(name)],
        share: name === 'research' ? 3 : 1,
        ...changes[name],
      }));
  }

  private async createNamespaces(): Promise<void> {
    for (const team of ['research', 'product'] as const) {
      await this.pool.bed.server.send('POST', '/api/v1/namespaces', { metadata: { name: this.namespace(team) } });
    }
  }

  /** Runs the queue's wind-down once, with the event that its timer would send. */
  public async windDown(): Promise<void> {
    const [{ properties }] = this.pool.stack.ofType('AWS::Events::Rule');
    await bundledHandler('wind-down')(JSON.parse(properties.Targets[0].Input));
  }

  /** Takes a block through its wind-down and its end. */
  public async end(block: LiveReservation): Promise<void> {
    block.nearItsDrain();
    await this.windDown();
    block.expire();
  }

  public workloads(team: Team): any[] {
    return [...this.pool.bed.kueue.workloads.values()].filter(
      ({ metadata }) => metadata.namespace === this.namespace(team),
    );
  }

  /** The manual's Job, for this team and with this many nodes. */
  public job(team: Team, name: string, nodes = 1): any {
    const job: any = load(blocksOf('docs/kueue.md', 'yaml')[0]);
    const labels = { 'kueue.x-k8s.io/queue-name': this.namespace(team) };
    return {
      ...job,
      metadata: { name, namespace: this.namespace(team), labels },
      spec: { ...job.spec, parallelism: nodes, completions: nodes },
    };
  }

  public async submit(team: Team, count: number, nodes = 1, prefix = 'job'): Promise<void> {
    for (let index = 0; index < count; index++) {
      await this.pool.bed.server.create(this.job(team, `${prefix}-${index}`, nodes));
    }
  }

  /** Applies a manifest as its author would, and returns what kubectl prints. */
  public async apply(text: string): Promise<string> {
    const { server } = this.pool.bed;
    const file = `${server.directory}/${this.pool.name}.yaml`;
    writeFileSync(file, text);
    const { code, stdout, stderr } = await run(binary('kubectl'), [
      '--kubeconfig',
      server.kubeconfig,
      '--cache-dir',
      `${server.directory}/cache`,
      'apply',
      '-f',
      file,
    ]);
    if (code !== 0) throw new Error(stderr);
    return stderr + stdout;
  }

  public pods(team: Team): any[] {
    return [...this.pool.bed.pods.values()].filter(({ metadata }) => metadata.namespace === this.namespace(team));
  }

  public running(team: Team): any[] {
    return this.pods(team).filter(({ metadata, status }) => status.phase === 'Running' && !metadata.deletionTimestamp);
  }

  /** Waits until each team runs this many pods, all of them in the given reservation if there is one. */
  public async untilRunning(research: number, product: number, block?: LiveReservation): Promise<void> {
    const isThere = ({ spec }: any) =>
      !block || block.instances.some(({ PrivateDnsName }) => PrivateDnsName === spec.nodeName);
    const counts = () => (['research', 'product'] as const).map((team) => this.running(team).filter(isThere).length);
    await this.pool
      .until(`the teams run ${research} and ${product} pods`, () => counts().join() === `${research},${product}`)
      .catch((error) => {
        throw new Error(`They run ${counts()}. ${error.message}`);
      });
  }

  /** Waits until `status` gives this reason for some waiting job. */
  public async untilWaiting(reason: RegExp): Promise<void> {
    await this.pool.until(`a job waits for ${reason}`, async () => {
      const { waiting } = await this.pool.status();
      return waiting.some((work: any) => work.kind === 'Job' && reason.test(work.reason)) || sleep(CLI_PAUSE_MS);
    });
  }
}
