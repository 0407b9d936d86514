import { odcr } from './fixtures';
import { condition, node, nodeClaim, nodePool } from './karpenter-objects';
import { queuedWorkload, queues } from './kueue-objects';
import { mergePatch } from './merge-patch';
import { RollCase, ServiceCase } from './roll-cases';
import { snapshot } from './snapshots';
import { deployment, ownedBy, pod, service, waitingPod, waitsFor } from './workload-objects';
import { sum } from '../../lib/model/collections';
import { HOUR, MINUTE } from '../../lib/model/durations';
import { Snapshot } from '../../lib/operate/snapshot/snapshot';
import { Write } from '../../lib/operate/writes';

// A model of Karpenter, the scheduler, the Eviction API and Kueue on one full reservation, with a clock of its own.

const TICK = 20_000;
const BOOT = 60_000;
const JOB = 'train';

/** The lists of one reading are not of one moment, so any of these can be older than the rest. */
export const LISTS = ['claims', 'nodes', 'pods', 'reservations'] as const;
export type List = (typeof LISTS)[number];

interface Host {
  name: string;
  born: number;
  isOld: boolean;
  drainingSince?: number;
  object: any;
}

interface Replica {
  name: string;
  owner: string;
  gpus: number;
  host?: Host;
  since: number;
  isStopping?: boolean;
}

export class RollModel {
  public now = Date.now();
  public hosts: Host[] = [];
  public pods: Replica[] = [];
  public suspensions = 0;
  public readonly workload: any;
  private serial = 0;
  private stale = {};

  constructor(
    private readonly given: RollCase,
    private readonly lagging?: List,
  ) {
    this.now -= 2 * HOUR;
    for (let index = 0; index < given.size; index++) this.launch(true);
    this.workload = queuedWorkload({ name: JOB, count: given.jobNodes });
    this.workload.metadata.ownerReferences[0].kind = 'JobSet';
    this.now += BOOT;
    this.tick();
    this.now += HOUR;
    this.stale = {};
  }

  /** How many nodes the pool lacks, or has but cannot use yet. */
  public get nodesOut(): number {
    const usable = this.hosts.filter((host) => this.hasJoined(host) && !host.drainingSince);
    return Math.min(this.given.size, this.given.maxNodes) - usable.length;
  }

  public isReady({ host, since, owner, isStopping }: Replica): boolean {
    const delay = (this.serviceOf(owner)?.startSeconds ?? 0) * 1000;
    return Boolean(host && !isStopping && this.faultOf(host) !== 'crashes its pods' && this.now >= since + delay);
  }

  public readyOf = (owner: string) => this.pods.filter((each) => each.owner === owner && this.isReady(each)).length;

  /** The API server's answer to an eviction. */
  public refusal(replica: Replica): string {
    return this.isReady(replica) && this.allowed(replica.owner) === 0
      ? "It would violate the pod's disruption budget."
      : '';
  }

  public apply({ name, patch, verb }: Write): void {
    if (verb === 'suspend') this.suspensions++;
    const object = name.startsWith('node-') ? this.hosts.find((host) => host.name === name)?.object : this.workload;
    if (object) mergePatch(object, patch, 'eks-reserved');
  }

  public drain(name: string): void {
    this.hosts.find((host) => host.name === name)!.drainingSince = this.now;
  }

  public tick(): void {
    if (this.lagging) this.stale = { [this.lagging]: this.world[this.lagging] };
    this.now += TICK;
    while (this.hosts.length < Math.min(this.given.size, this.given.maxNodes)) this.launch(false);
    this.pods = this.pods.filter(({ isStopping }) => !isStopping);
    this.hosts = this.hosts.filter((host) => !host.drainingSince || this.pods.some((each) => each.host === host));
    for (const each of this.pods) if (each.host?.drainingSince && !this.refusal(each)) each.isStopping = true;
    this.queue();
    this.given.services.forEach(({ replicas, gpus }, index) => {
      const owner = `s${index}`;
      const count = this.pods.filter((each) => each.owner === owner && !each.isStopping).length;
      for (let more = count; more < replicas; more++) {
        this.pods.push({ name: `${owner}-${this.serial++}`, owner, gpus, since: this.now });
      }
    });
    for (const each of this.pods.filter(({ host }) => !host)) {
      const [host] = this.hostsWith(each.gpus);
      if (host) Object.assign(each, { host, since: this.now });
    }
  }

  public get snapshot(): Snapshot {
    return snapshot({ ...this.world, ...this.stale }, { now: new Date(this.now) });
  }

  private get world() {
    const { size, maxNodes, services, jobNodes } = this.given;
    const budgets = services.flatMap(({ budget }, index) =>
      budget === 'none'
        ? []
        : {
            metadata: { name: `s${index}`, namespace: 'default' },
            spec: { selector: { matchLabels: { app: `s${index}` } } },
            status: { disruptionsAllowed: this.allowed(`s${index}`) },
          },
    );
    return {
      pools: [nodePool({ spec: { limits: { nodes: maxNodes } } })],
      reservations: [odcr({ TotalInstanceCount: size, AvailableInstanceCount: size - this.hosts.length })],
      claims: this.hosts.map((host) => this.claimOf(host)),
      nodes: this.hosts.filter((host) => this.hasJoined(host)).map(({ object }) => object),
      pods: this.pods.map((each) => this.podOf(each)),
      deployments: [
        deployment('gpu-warm', { 'eks-reserved/warm': 'gpu' }, size),
        ...services.flatMap(({ kind, replicas }, index) =>
          kind === 'Deployment' ? service(`s${index}`, replicas) : [],
        ),
      ],
      budgets,
      kueue: jobNodes > 0 ? [...queues(), this.workload] : [],
    };
  }

  private queue(): void {
    const { workload, given } = this;
    if (workload.spec.active === false) {
      workload.status = {};
      for (const each of this.pods) if (each.owner === JOB) each.isStopping = true;
    } else if (given.jobNodes > 0 && !workload.status.admission && this.hostsWith(4).length >= given.jobNodes) {
      workload.status = { ...queuedWorkload({ isAdmitted: true }).status };
      for (const host of this.hostsWith(4).slice(0, given.jobNodes)) {
        this.pods.push({ name: `${JOB}-${this.serial++}`, owner: JOB, gpus: 4, host, since: this.now });
      }
    }
  }

  private serviceOf = (owner: string): ServiceCase | undefined => this.given.services[Number(owner.slice(1))];
  private faultOf = (host: Host) => (host.isOld ? undefined : this.given.fault);
  private hasJoined = (host: Host) => this.now >= host.born + BOOT && this.faultOf(host) !== 'never joins';
  private at = (time: number) => ({ lastTransitionTime: new Date(time).toISOString() });

  private allowed(owner: string): number {
    const { budget = 'none', replicas = 0 } = this.serviceOf(owner) ?? {};
    return budget === 'none'
      ? Infinity
      : Math.max(0, this.readyOf(owner) - replicas + Number(budget === 'one at a time'));
  }

  private hostsWith(gpus: number): Host[] {
    const held = (host: Host) => sum(this.pods.filter((each) => each.host === host).map((each) => each.gpus));
    const takesPods = (host: Host) => this.hasJoined(host) && !host.drainingSince && !host.object.spec.unschedulable;
    return this.hosts.filter(
      (host) =>
        takesPods(host) && !['never ready', 'offers no GPU'].includes(this.faultOf(host)!) && held(host) + gpus <= 4,
    );
  }

  private launch(isOld: boolean): void {
    const name = `node-gpu-${this.serial++}`;
    const fault = isOld ? undefined : this.given.fault;
    const joined = this.at(this.now + BOOT);
    const object = node({
      name,
      allocatable: fault === 'offers no GPU' ? {} : undefined,
      ready: condition('Ready', fault === 'never ready' ? 'False' : 'True', 'Kubelet', joined),
      conditions:
        fault === 'reports a failed GPU'
          ? [condition('AcceleratedHardwareReady', 'False', 'NvidiaXID79Error', joined)]
          : [],
    });
    this.hosts.push({ name, born: this.now, isOld, object });
  }

  private claimOf(host: Host) {
    const step = (type: string, isDone: boolean) =>
      condition(type, isDone ? 'True' : 'Unknown', type, this.at(host.born));
    return nodeClaim({
      name: host.name.slice(5),
      metadata: {
        creationTimestamp: new Date(host.born).toISOString(),
        deletionTimestamp: host.drainingSince && new Date(host.drainingSince).toISOString(),
      },
      status: { imageID: host.isOld ? 'ami-0old' : 'ami-0new' },
      conditions: [
        step('Launched', true),
        step('Registered', this.hasJoined(host)),
        step('Initialized', this.hasJoined(host) && this.faultOf(host) !== 'never ready'),
        ...(host.isOld ? [condition('Drifted')] : []),
      ],
    });
  }

  private podOf(replica: Replica) {
    const { name, owner, gpus, host, since, isStopping } = replica;
    const metadata = {
      ...ownedBy(this.serviceOf(owner)?.kind ?? 'Job', owner),
      annotations: owner === JOB ? { 'kueue.x-k8s.io/workload': this.workload.metadata.name } : {},
      deletionTimestamp: isStopping ? new Date(this.now + TICK).toISOString() : undefined,
    };
    const common = { name, metadata, requests: { 'nvidia.com/gpu': String(gpus) } };
    if (!host) return waitingPod({ ...common, minutes: (Date.now() - since) / MINUTE });
    const conditions = [
      condition('PodScheduled', 'True', '', this.at(since)),
      condition('Ready', this.isReady(replica) ? 'True' : 'False'),
    ];
    const crash = this.faultOf(host) === 'crashes its pods' && waitsFor('CrashLoopBackOff').containerStatuses;
    return pod({
      ...common,
      spec: { nodeName: host.name },
      status: { conditions, containerStatuses: crash || undefined },
    });
  }
}
