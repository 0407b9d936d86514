import { HOUR } from '../../model/durations';
import { acceptsNodes, ReservationFacts } from '../../model/ec2/reservations';
import { Cap, nodesUnderCaps, roomUnderCaps } from '../findings/caps';
import { Subject } from '../findings/subject';
import { Machine } from '../ledger/machines';

// Whether Karpenter may launch another node in the place of one that is drained.

/** We start no replacement within this time of a reservation's end, because it would be drained before it did any work. */
const LEAST_TIME_LEFT = HOUR;

export function isLasting(reservation: ReservationFacts, now: Date): boolean {
  return acceptsNodes(reservation, now) && acceptsNodes(reservation, new Date(now.getTime() + LEAST_TIME_LEFT));
}

/** The reservations into which the pool may launch a replacement. */
export function lastingOf({ usable, view, now }: Subject): ReservationFacts[] {
  const knowsAll = view.isAutoMode && !view.nodeClass?.status?.capacityReservations;
  return usable.filter((each) => isLasting(each, now) && (knowsAll || view.hasDiscovered(each)));
}

/** How many nodes the pool could launch right now, beside those that it has. */
export function launchableIn(subject: Subject): number {
  const counts = lastingOf(subject).map(({ available, instanceType }) =>
    Math.min(available, nodesUnderCaps(subject, instanceType)),
  );
  return Math.max(0, ...counts);
}

/**
 * How many nodes the pool has. We count NodeClaims, because one reading can still list a Node whose NodeClaim it no longer
 * lists, and that Node is on its way out.
 */
export function nodeCountOf({ own }: Subject): number {
  return own.machines.filter(({ claim }) => claim).length;
}

/** How many nodes a pool keeps without any work. */
export function warmCountOf({ warmDeployment, view }: Subject): number {
  return warmDeployment?.spec.replicas ?? view.pool.spec.replicas ?? 0;
}

/** Another pool that would launch into this reservation as soon as it has a free slot. */
function rivalFor(reservation: ReservationFacts, { view, allViews, snapshot, ledger }: Subject): string | undefined {
  return allViews
    .filter((other) => other !== view && other.allowsReserved && other.selectedIn([reservation]).length > 0)
    .map((other) => new Subject(other, allViews, snapshot, ledger))
    .find((rival) => {
      const isWaiting = rival.own.waiting.some((list) => list.some(({ isUnschedulable }) => isUnschedulable));
      const wantsNode = isWaiting || warmCountOf(rival) > rival.view.nodes.length;
      return wantsNode && rival.usable.includes(reservation) && nodesUnderCaps(rival, reservation.instanceType) > 0;
    })?.view.name;
}

/** Returns a function that says why a machine could not come back, if it could not. */
export function replacementJudge(subject: Subject): (machine: Machine) => string | undefined {
  const lasting = lastingOf(subject);
  const rooms = roomUnderCaps(subject);
  const places = lasting.map((reservation) => ({
    reservation,
    rival: rivalFor(reservation, subject),
    // After an ODCR has shrunk, the slot of a node that goes is not free for another.
    isOverfull:
      subject.own.machines.filter((each) => each.reservationId === reservation.id && !each.claim?.isDeleting).length >
      (reservation.size ?? Infinity),
  }));

  return ({ reservationId, instanceType }) => {
    const open = places.filter(
      ({ reservation, isOverfull }) => reservation.available > 0 || (reservation.id === reservationId && !isOverfull),
    );
    if (open.length === 0) {
      const isForeign = reservationId && !subject.usable.some(({ id }) => id === reservationId);
      return `${isForeign ? `It runs in ${reservationId}, which the pool does not select. ` : ''}No reservation of the pool would have room for its replacement.`;
    }
    const ours = open.filter(({ rival }) => !rival);
    if (ours.length === 0) {
      return `The pool ${open[0].rival} waits for a slot of ${open[0].reservation.id}, and could take this one.`;
    }
    const capsAgainst = ({ reservation }: (typeof places)[number]): Cap[] =>
      rooms
        .filter(({ cap, room }) => room + cap.demandOf(instanceType) < cap.demandOf(reservation.instanceType))
        .map(({ cap }) => cap);
    if (ours.some((place) => capsAgainst(place).length === 0)) return undefined;
    const [{ field, limit }] = capsAgainst(ours[0]);
    return `The pool is above its ${field} of ${limit}, so Karpenter would launch no replacement.`;
  };
}
