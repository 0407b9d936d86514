import * as fc from 'fast-check';
import { sum } from '../../../lib/model/collections';
import { RollMemory } from '../../../lib/operate/roll/memory';
import { rollStep, subjectOf } from '../../../lib/operate/roll/step';
import { RollCase, rollCases, ServiceCase } from '../../support/roll-cases';
import { List, LISTS, RollModel } from '../../support/roll-model';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 60);
const SEED = Number(process.env.PROPERTY_SEED ?? 20261231);

interface Mishaps {
  lagging?: List;
  /** The round in which the roll is interrupted, and run again. */
  restart?: number;
}

const mishaps = fc.record<Mishaps>({
  lagging: fc.constantFrom(undefined, ...LISTS),
  restart: fc.option(fc.integer({ min: 2, max: 16 }), { nil: undefined, freq: 2 }),
});

/** Rolls the model as the CLI would, and holds each moment to the limits. */
function rollOn(given: RollCase, { lagging, restart }: Mishaps = {}): 'done' | 'left' | 'stopped' {
  const model = new RollModel(given, lagging);
  const request = { pool: 'gpu', maxUnavailable: given.maxUnavailable };
  const before = [...given.services.map((_, index) => `s${index}`), 'train'].map((owner) => ({
    owner,
    ready: model.readyOf(owner),
  }));
  const lost = () => before.map(({ owner, ready }) => Math.max(0, ready - model.readyOf(owner)));
  // A second run cannot tell evicted work from work that never had room, so only a pool with room for all is interrupted.
  const planRounds = model.pods.every(({ host }) => host) ? [0, restart] : [0];
  let memory: RollMemory | undefined;
  let drained = 0;

  for (let round = 0; round < 500; round++, model.tick()) {
    const subject = subjectOf(model.snapshot, request);
    const answers = new Map(model.pods.map((each) => [`default/${each.name}`, model.refusal(each)]));
    const isPlan = planRounds.includes(round);
    const step = rollStep(subject, request, answers, isPlan ? undefined : memory);
    memory = isPlan ? step.memoryBefore : step.memory;
    const gpusDown = sum(given.services.map(({ gpus }, index) => gpus * lost()[index]));
    expect(gpusDown).toBeLessThanOrEqual(4 * given.maxUnavailable);
    expect(model.suspensions).toBeLessThanOrEqual(1);
    if (step.stop) {
      if (given.fault && given.fault !== 'crashes its pods') expect(drained).toBeLessThanOrEqual(given.maxUnavailable);
      return 'stopped';
    }
    if (isPlan) continue;

    step.writes.forEach((each) => model.apply(each));
    for (const { name } of step.drains) {
      expect(model.hosts.filter(({ drainingSince }) => !drainingSince).length).toBeLessThanOrEqual(given.maxNodes);
      expect(model.pods.filter(({ owner, host }) => owner === 'train' && host?.name === name)).toEqual([]);
      model.drain(name);
      expect(model.nodesOut).toBeLessThanOrEqual(given.maxUnavailable);
      drained++;
    }
    if (step.plan.every(({ obstacle }) => obstacle) && step.waitsFor.length + step.writes.length === 0) {
      // A run that finds no node to replace does not answer for the work.
      if (memory.planned.size > 0) expect(lost().filter(Boolean)).toEqual([]);
      expect(model.nodesOut).toBeLessThanOrEqual(0);
      expect(model.hosts.filter(({ object, drainingSince }) => object.spec.unschedulable || drainingSince)).toEqual([]);
      if (drained > 0 && given.fault !== 'crashes its pods') expect(given.fault).toBeUndefined();
      return step.plan.length === 0 ? 'done' : 'left';
    }
  }
  throw new Error('The roll neither ended nor stopped.');
}

test('a roll keeps within its limit, drains only what can come back, and succeeds only when the work is ready again', () => {
  const outcomes: string[] = [];
  fc.assert(
    fc.property(rollCases, mishaps, (...given) => void outcomes.push(rollOn(...given))),
    { seed: SEED, numRuns: RUNS },
  );
  // A roll that never started would keep all the limits too.
  for (const outcome of ['done', 'left', 'stopped']) {
    expect(outcomes.filter((each) => each === outcome).length).toBeGreaterThan(RUNS / 10);
  }
}, 600_000);

const SLOW: ServiceCase = { kind: 'Widget', replicas: 3, gpus: 4, startSeconds: 420, budget: 'one at a time' };
const FULL: RollCase = { size: 3, maxNodes: 3, maxUnavailable: 1, services: [SLOW], jobNodes: 0 };

test.each<[string, Partial<RollCase>, string]>([
  ['slow replicas of an unknown owner under an ordinary budget', {}, 'done'],
  ['the same with room for two at a time', { maxUnavailable: 2 }, 'done'],
  ['pods that wait at maxNodes', { services: [{ ...SLOW, replicas: 4, budget: 'none' }] }, 'done'],
  ['a queued job on every node', { services: [], jobNodes: 3 }, 'done'],
  ['a pool above maxNodes', { maxNodes: 2 }, 'left'],
  [
    'two replicas of one budget on a node of a full pool',
    { size: 1, maxNodes: 1, services: [{ ...SLOW, replicas: 2, gpus: 2 }] },
    'left',
  ],
  ['pods that crash on the new nodes', { fault: 'crashes its pods' }, 'stopped'],
  [
    'a pod that crashes on the only node, and another that has no room',
    { size: 1, maxNodes: 1, services: [{ ...SLOW, replicas: 2, budget: 'none' }], fault: 'crashes its pods' },
    'stopped',
  ],
])('a roll with %s', (_, changes, outcome) => {
  expect(rollOn({ ...FULL, ...changes })).toBe(outcome);
});

test.each(LISTS)('a roll keeps within its limit when its list of %s is a moment older than the others', (lagging) => {
  expect(rollOn({ ...FULL, services: [], jobNodes: 3 }, { lagging })).toBe('done');
});

test.each([undefined, ...LISTS])('a second run takes over at any point of a replacement (lagging: %s)', (lagging) => {
  const given: RollCase = { ...FULL, services: [{ ...SLOW, startSeconds: 100, budget: 'none' }] };
  for (let restart = 3; restart <= 9; restart++) {
    expect(rollOn(given, { lagging, restart })).toBe('done');
    expect(rollOn({ ...FULL, services: [] }, { lagging, restart })).toBe('done');
  }
});
