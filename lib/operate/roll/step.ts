import { unfinishedIn, withMovedWork } from './catching-up';
import { isWanted, RollMemory, RollRequest } from './memory';
import { movesOf, PlannedNode } from './moves';
import { obstaclesToRoll, workOn } from './obstacles';
import { recoveryOf } from './recovery';
import { lastingOf, launchableIn, nodeCountOf } from './replacement';
import { groupBy, unique } from '../../model/collections';
import { Mistake, Problem } from '../../model/mistake';
import { listIs } from '../../model/prose';
import { diagnose } from '../findings/diagnose';
import { Finding } from '../findings/rule';
import { Subject } from '../findings/subject';
import { ledgerOf } from '../ledger/ledger';
import { heldOn, Machine } from '../ledger/machines';
import { describeWork } from '../ledger/waiting';
import { workObject } from '../ledger/work';
import { EvictionAnswers } from '../snapshot/drain';
import { pathOf, PodFacts } from '../snapshot/pods';
import { PoolView } from '../snapshot/pool-view';
import { orThrow, Snapshot } from '../snapshot/snapshot';
import { Write } from '../writes';

// What `roll` does next. A node is cordoned first, and drained only in a later step. So no pod can land on it between the
// last look and the drain.

export interface RollStep {
  /** This is what to give the next step, once the writes and the drains have been made. */
  readonly memory: RollMemory;
  /** This is what to give it if they have not. */
  readonly memoryBefore: RollMemory;
  /** The nodes that are still to be replaced, in their order. */
  readonly plan: readonly PlannedNode[];
  readonly writes: readonly Write[];
  readonly drains: readonly Machine[];
  /** What is under way. While this has anything, the roll is not over. */
  readonly waitsFor: readonly string[];
  /** Why no further node may be taken. */
  readonly stop?: Problem;
  readonly warnings: readonly string[];
}

export function subjectOf(snapshot: Snapshot, { pool }: RollRequest): Subject {
  const { reservations, pods, nodes, warmDeployments, jobs, queues, owners } = snapshot;
  for (const reading of [reservations, pods, nodes, warmDeployments, jobs, queues, owners]) orThrow<unknown>(reading);
  const views = PoolView.all(snapshot);
  const view = views.find(({ name }) => name === pool);
  if (!view) throw new Mistake({ cause: `NodePool ${pool} has been deleted.`, fix: '' });
  return new Subject(view, views, snapshot, ledgerOf(snapshot));
}

/** We ask about at most so many kinds of pod for the plan. The others are judged by their budgets until their turn comes. */
const MOST_QUESTIONS = 200;

/**
 * The pods about whose eviction to ask the API server. The answer for a list's first pod stands for the whole list. On a
 * node that is about to be drained, each pod is asked about.
 */
export function podsToAskAbout({ own, ledger, snapshot }: Subject, request: RollRequest): PodFacts[][] {
  const podsOn = (isCordoned: boolean): PodFacts[] =>
    own.machines
      .filter((machine) => isWanted(machine, request) && machine.node?.isCordoned === isCordoned)
      .flatMap(({ pods }) => pods.filter(({ stopsBy }) => !stopsBy));
  const guarded = new Set(orThrow(snapshot.budgets).map(({ metadata }) => metadata.namespace));
  const alike = groupBy(
    podsOn(false).filter(({ namespace }) => guarded.has(namespace)),
    (pod) => `${workObject(ledger.work.of(pod))} ${pod.isReady}`,
  );
  return [...podsOn(true).map((pod) => [pod]), ...[...alike.values()].slice(0, MOST_QUESTIONS)];
}

export function rollStep(
  subject: Subject,
  request: RollRequest,
  answers?: EvictionAnswers,
  earlier?: RollMemory,
): RollStep {
  const { snapshot, ledger } = subject;
  const findings = diagnose(snapshot, request.pool, ledger);

  const wanted = subject.own.machines.filter(
    (machine) => isWanted(machine, request) && (earlier?.planned.has(machine.name) ?? true),
  );
  const known = earlier ?? firstMemory(subject, wanted, findings, request);
  const staying = subject.own.machines.filter(({ claim }) => claim && !claim.isDeleting);
  const memory = { ...known, size: Math.max(known.size, staying.length), disturbed: withMovedWork(subject, known) };
  const plan = planOf(wanted, subject, memory, answers);
  const recovery = recoveryOf(subject, findings, request, memory);
  const noTimeLeft = plan.length > 0 && lastingOf(subject).length === 0;
  const stop =
    recovery.stop ??
    (noTimeLeft
      ? {
          cause: 'No reservation of the pool is active for another hour, so no replacement could come.',
          fix: 'Roll once the next reservation has started.',
        }
      : undefined);
  const moves = stop ? { writes: [], drains: [], taken: [], waitsFor: [] } : movesOf(plan, subject, recovery, request);

  const disturbed = new Map(recovery.disturbed);
  const wellSince = new Map(recovery.wellSince);
  for (const { work, node } of moves.taken) {
    const { kind, namespace, name } = work;
    const key = workObject(work);
    const before = disturbed.get(key);
    const ready = Math.max(before?.nodes.length ? before.ready : 0, work.pods.filter(({ isReady }) => isReady).length);
    if (kind !== 'Pod' && ready > 0) {
      disturbed.set(key, { kind, namespace, name, ready, nodes: unique([...(before?.nodes ?? []), node]) });
    }
    wellSince.delete(key);
  }
  return {
    memory: { ...memory, disturbed, wellSince },
    memoryBefore: { ...memory, disturbed: recovery.disturbed, wellSince: recovery.wellSince },
    plan,
    writes: moves.writes,
    drains: moves.drains,
    waitsFor: [...recovery.waitsFor, ...moves.waitsFor],
    stop,
    warnings: warningsFor(plan, subject),
  };
}

function firstMemory(
  subject: Subject,
  wanted: readonly Machine[],
  findings: readonly Finding[],
  { nodes }: RollRequest,
): RollMemory {
  const { ledger, now } = subject;
  const hopeless = findings.filter(({ id }) => id === 'pod-cannot-schedule' || id === 'work-waits-beside-idle');
  return {
    began: now,
    size: nodeCountOf(subject) + launchableIn(subject),
    hopeless: new Set(hopeless.flatMap(({ objects = [] }) => objects)),
    planned: new Set(wanted.map(({ name }) => name)),
    shown: new Set(wanted.flatMap((machine) => workOn(machine, ledger)).map(workObject)),
    ...unfinishedIn(subject, !nodes && wanted.length > 0),
    wellSince: new Map(),
  };
}

/** Broken nodes go first, and then those with the least work. Evicted pods then find a new node waiting for them. */
function planOf(
  wanted: readonly Machine[],
  subject: Subject,
  { shown }: RollMemory,
  answers?: EvictionAnswers,
): PlannedNode[] {
  const obstacles = obstaclesToRoll(wanted, subject, answers);
  const rankOf = (machine: Machine): number =>
    machine.obstacle && machine.obstacle.cause !== 'held' ? -1 : heldOn(machine) + machine.pods.length / 1000;
  return wanted
    .map((machine) => ({ machine, rank: rankOf(machine) }))
    .sort((a, b) => a.rank - b.rank || (a.machine.name < b.machine.name ? -1 : 1))
    .map(({ machine }) => {
      const work = workOn(machine, subject.ledger);
      const unseen = work.find((each) => !shown.has(workObject(each)));
      const landed = unseen && `${unseen.kind} ${pathOf(unseen)} has come to it since the plan was shown.`;
      return { machine, work, obstacle: obstacles.get(machine) ?? landed };
    });
}

function warningsFor(plan: readonly PlannedNode[], subject: Subject): string[] {
  const { fallback, own } = subject;
  const isBusy = plan.some(({ work, obstacle }) => work.length > 0 && !obstacle);
  const open = lastingOf(subject)
    .filter(({ kind, instanceMatchCriteria }) => kind === 'odcr' && instanceMatchCriteria === 'open')
    .map(({ id }) => id);
  const [waiting] = own.waiting.flatMap((list) => list.slice(0, 1));
  return [
    fallback &&
      isBusy &&
      `Evicted pods may pass through the fallback ${fallback.name}, and are then evicted again when they move back.`,
    waiting &&
      isBusy &&
      `${describeWork([waiting])} waits for this pool, and may get a new node before the evicted work does. The roll then stops.`,
    open.length > 0 &&
      `${listIs(open)} open, so another instance of this account can take a slot as soon as it is free.`,
  ].filter((warning) => typeof warning === 'string');
}
