import { Disturbed, RollMemory, RollRequest } from './memory';
import { launchableIn, nodeCountOf, warmCountOf } from './replacement';
import { unique } from '../../model/collections';
import { HOUR } from '../../model/durations';
import { EFA_RESOURCE } from '../../model/ec2/efa';
import { Problem } from '../../model/mistake';
import { countOf } from '../../model/prose';
import { nodeObjects } from '../findings/phrases';
import { asProblem, Finding, Rule } from '../findings/rule';
import { RULES } from '../findings/rules';
import { Subject } from '../findings/subject';
import { Machine } from '../ledger/machines';
import { whyFewer, Work, workObject } from '../ledger/work';
import { hasLasted, PATIENCE } from '../patience';
import { isHeld } from '../snapshot/holds';
import { pathOf, PodFacts } from '../snapshot/pods';
import { PoolView } from '../snapshot/pool-view';
import { orUndefined } from '../snapshot/snapshot';

// Whether what a roll has done so far has worked. A node is replaced when its work is ready again, and when every new
// node is healthy.

/** A health agent reports, and a program without a probe crashes, some moments after its node or its pod is ready. */
export const SOAK = 30_000;

const ALL_NODES = 'nodes';

export interface Recovery extends Pick<RollMemory, 'disturbed' | 'wellSince'> {
  /** How many nodes are being drained, have yet to come or have yet to prove themselves. */
  readonly nodesOut: number;
  /** How many nodes have been taken whose work is not well yet. A job that the roll keeps suspended does not count. */
  readonly workOut: number;
  /** A sentence for each thing that the roll waits for. */
  readonly waitsFor: readonly string[];
  readonly stop?: Problem;
}

export function recoveryOf(
  subject: Subject,
  findings: readonly Finding[],
  request: RollRequest,
  memory: RollMemory,
): Recovery {
  const { own, now } = subject;
  const wellSince = new Map<string, Date>();
  /** Notes that something is well, and says whether it has been so for long enough. */
  const hasSoaked = (key: string, since = now): boolean => {
    wellSince.set(key, memory.wellSince.get(key) ?? since);
    return hasLasted(wellSince.get(key), SOAK, now);
  };

  const faulted = new Set(
    findings.filter((each) => stopsRoll(each) === 'on-a-new-node').flatMap(({ objects = [] }) => objects),
  );
  const leaving = own.machines.filter(({ claim }) => claim?.isDeleting);
  const starting = own.machines
    .filter((machine) => isReplacement(machine, request, memory))
    .flatMap((machine) => {
      const [key] = nodeObjects([machine]);
      const trouble = troubleWith(machine, subject.view) ?? (faulted.has(key) ? 'A finding names it.' : undefined);
      const isOld = machine.isSettled && now === memory.began;
      return !trouble && hasSoaked(key, isOld ? new Date(0) : now)
        ? []
        : { key, words: `${machine.name}: ${trouble ?? 'It has only just become ready.'}` };
    });
  const toCome = awaited(subject, memory);
  const nodesOut = leaving.length + starting.length + toCome;
  if (nodesOut === 0) hasSoaked(ALL_NODES);
  const hasHadNodes = nodesOut === 0 && hasLasted(wellSince.get(ALL_NODES), PATIENCE.step, now);

  const disturbed = new Map(memory.disturbed);
  const gone = new Set(leaving.map(({ name }) => name));
  const down = [...memory.disturbed].flatMap(([key, before]) => {
    const work = subject.ledger.work.named(before);
    if (work.job && isHeld(work.job, 'roll')) return [];
    const shortage = shortageOf(work, before, gone, subject);
    if (!shortage && hasSoaked(key)) {
      disturbed.set(key, { ...before, nodes: [] });
      return [];
    }
    const isLost = shortage && (shortage.hasFailed || (shortage.lacksPods && hasHadNodes));
    return {
      key,
      before,
      isLost,
      words: `${before.kind} ${pathOf(before)} ${shortage?.words ?? 'has only just become ready.'}`,
    };
  });

  const failure = findings.find((each) =>
    isFailure(
      each,
      starting.map(({ key }) => key),
    ),
  );
  const lost = down.find(({ isLost }) => isLost);
  return {
    disturbed,
    wellSince,
    nodesOut,
    workOut: unique(down.flatMap(({ key, before }) => (before.nodes.length > 0 ? before.nodes : key))).length,
    waitsFor: [
      ...leaving.map(({ name }) => `${name} is being drained.`),
      ...(toCome > 0 ? [`Karpenter has yet to launch ${countOf(toCome, 'node')}.`] : []),
      ...[...starting, ...down].map(({ words }) => words),
    ],
    stop: failure
      ? asProblem(failure)
      : lost && {
          cause: lost.words,
          fix: 'If the new nodes are the cause, deploy the last AMI or settings again. Otherwise mend that work, or remove it.',
        },
  };
}

/** An earlier run may have launched any node that is up to date. With named nodes, only a new one is our concern. */
function isReplacement(
  { name, claim, obstacle, isSettled }: Machine,
  { nodes }: RollRequest,
  { planned, began }: RollMemory,
): boolean {
  if (!claim || claim.isDeleting || planned.has(name)) return false;
  if (claim.created >= began) return true;
  if (nodes) return !isSettled && !obstacle?.isOverdue;
  return !claim.isDrifted && obstacle?.cause !== 'cordoned';
}

function troubleWith(
  { obstacle, accelerator, offered = 0, node, isSettled }: Machine,
  { efaInterfaces }: PoolView,
): string | undefined {
  if (obstacle && obstacle.cause !== 'held') return obstacle.reason;
  if (offered < (accelerator?.count ?? 0)) return 'It does not offer all its accelerators.';
  // A node that serves EFA through DRA never shows any, so we wait for them only until the node has settled.
  const lacksEfa = !isSettled && (node?.allocatable[EFA_RESOURCE] ?? 0) < efaInterfaces.length;
  return lacksEfa ? 'It does not offer its EFA devices.' : undefined;
}

interface Shortage {
  readonly words: string;
  /** Whether waiting will not help. */
  readonly hasFailed: boolean;
  /** Whether too few of its pods have a node on which they may still become ready. */
  readonly lacksPods: boolean;
}

function shortageOf(
  work: Work,
  before: Disturbed,
  gone: ReadonlySet<string>,
  { snapshot, now }: Subject,
): Shortage | undefined {
  const finished = orUndefined(snapshot.queues)?.finished.find((job) => workObject(job) === workObject(work));
  if (finished?.hasSucceeded) return undefined;
  const isRecovering = before.nodes.length > 0;
  if (isRecovering && (finished || (work.owner && 'hasFailed' in work.owner && work.owner.hasFailed))) {
    return { words: 'has failed.', hasFailed: true, lacksPods: true };
  }

  // An owner may want fewer pods by now. But a job that is back in its queue wants none, and has yet to run again.
  const placed = work.pods.filter(({ nodeName }) => nodeName && !gone.has(nodeName));
  const isQueued = isRecovering && work.job?.isActive && !work.pods.some(({ isReady }) => isReady);
  const wanted = Math.min(
    before.ready,
    isQueued ? Infinity : (work.wanted ?? (isRecovering ? Infinity : work.pods.length)),
  );
  const ready = placed.filter(({ isReady }) => isReady).length;
  if (ready >= wanted) return undefined;

  const isHopeless = (pod: PodFacts): boolean =>
    !pod.isReady &&
    (pod.holdUp?.isLooping || hasLasted(pod.since, pod.holdUp?.cause === 'failing' ? PATIENCE.step : HOUR, now));
  const hopeless = placed.filter(isHopeless);
  return {
    words: `has ${ready} of its ${countOf(wanted, 'pod')} ready. ${whyFewer(hopeless.length > 0 ? { ...work, pods: hopeless } : work)}`,
    hasFailed: hopeless.length > 0 && work.pods.length - hopeless.length < wanted,
    lacksPods: placed.length - hopeless.length < wanted,
  };
}

/** How many replacements are still to be launched. In a pool without warm nodes, one comes only for work that needs it. */
function awaited(subject: Subject, { size, hopeless }: RollMemory): number {
  const { own, fallback, ledger } = subject;
  const hasWork =
    own.waiting.some((list) => list.some((work) => work.isUnschedulable && !hopeless.has(workObject(work)))) ||
    Boolean(fallback && ledger.pools.get(fallback.name)?.machines.some(({ pods }) => pods.length > 0));
  // The first reading may have missed a slot that was changing hands, so a slot that is free now counts too.
  const count = nodeCountOf(subject);
  const room = Math.max(size, count + launchableIn(subject));
  return Math.max(0, (hasWork ? room : Math.min(room, warmCountOf(subject))) - count);
}

function stopsRoll({ id }: Finding): Rule['stopsRoll'] {
  return RULES.find((rule) => rule.id === id)?.stopsRoll ?? false;
}

function isFailure(found: Finding, starting: readonly string[]): boolean {
  const { severity, isPassing, objects = [] } = found;
  if (stopsRoll(found) === 'on-a-new-node') return objects.some((name) => starting.includes(name));
  return stopsRoll(found) === true && severity === 'error' && !isPassing;
}
