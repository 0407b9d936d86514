import { Disturbed, RollMemory } from './memory';
import { jobsHeldIn } from './moves';
import { groupBy, unique } from '../../model/collections';
import { Subject } from '../findings/subject';
import { workObject } from '../ledger/work';
import { pathOf, PodFacts } from '../snapshot/pods';
import { orThrow } from '../snapshot/snapshot';

// A roll stores nothing, so it reads from the cluster what an earlier run has left unfinished, and waits for that too.

type Unfinished = Pick<RollMemory, 'disturbed' | 'unready'>;

/** What the first reading shows. A roll that replaces no drifted node looks only for the jobs that it has suspended. */
export function unfinishedIn(subject: Subject, replacesDrifted: boolean): Unfinished {
  const suspended = new Map(
    jobsHeldIn(subject).map(({ kind, namespace, name, podCount }): [string, Disturbed] => [
      workObject({ kind, namespace, name }),
      { kind, namespace, name, ready: podCount, nodes: [name] },
    ]),
  );
  if (!replacesDrifted) return { disturbed: suspended, unready: new Set() };

  const { own, snapshot } = subject;
  const toBeEvicted = own.machines.flatMap(({ claim, pods }) => (claim?.isDeleting ? pods : []));
  const unready = [...orThrow(snapshot.pods).pending, ...own.machines.flatMap(({ pods }) => pods)].filter(
    ({ isReady }) => !isReady,
  );
  return {
    disturbed: withWorkOf(
      toBeEvicted.filter(({ isReady, stopsBy }) => isReady && !stopsBy),
      suspended,
      subject,
    ),
    unready: new Set(unready.map(pathOf)),
  };
}

/** A pod that was not ready at the start, and that is on an up-to-date node, may be one that an earlier run has moved. */
export function withMovedWork(subject: Subject, { disturbed, unready }: Unfinished): RollMemory['disturbed'] {
  const moved = subject.own.machines
    .flatMap(({ claim, pods }) => (claim && !claim.isDrifted ? pods : []))
    .filter((pod) => !pod.isReady && !pod.stopsBy && unready.has(pathOf(pod)));
  return withWorkOf(moved, disturbed, subject);
}

/** Adds the work of these pods, which is well again once they, or the pods that follow them, are ready. */
function withWorkOf(
  pods: readonly PodFacts[],
  earlier: RollMemory['disturbed'],
  { ledger }: Subject,
): RollMemory['disturbed'] {
  const disturbed = new Map(earlier);
  const owned = pods.filter(({ owner }) => owner);
  for (const [key, some] of groupBy(owned, (pod) => workObject(ledger.work.of(pod)))) {
    const { kind, namespace, name, pods: all } = ledger.work.of(some[0]);
    const before = earlier.get(key);
    const ready = unique([...some, ...all.filter(({ isReady }) => isReady)]).length;
    disturbed.set(key, {
      kind,
      namespace,
      name,
      ready: Math.max(before?.ready ?? 0, ready),
      nodes: unique([...(before?.nodes ?? []), ...some.map(({ nodeName = '' }) => nodeName)]),
    });
  }
  return disturbed;
}
