// Over any history of deploys, faults and rollbacks, and of reservations that start and end: no deploy removes or
// replaces a node that the user did not ask to lose.
import * as fc from 'fast-check';
import { CapacityBlockNodegroup, OdcrNodegroup, Reservation, WarmNodes } from '../../lib';
import { CONTRACT_VERSION } from '../../lib/deploy/lookup/contract';
import { byId, synthesize } from '../support/apps';
import { CloudFormation } from '../support/cloudformation';
import { activeBlock, BLOCK_ID, odcr, ODCR_ID, OTHER_ID, otherOdcr, scheduledBlock, unused } from '../support/fixtures';
import { useNoPauses } from '../support/handlers';
import { NODEGROUP } from '../support/native-resources';
import { NodeModel } from '../support/node-model';
import { useRehearsal } from '../support/rehearsal';
import { STATEFUL_TYPES } from '../support/releases';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 100);
const SEED = Number(process.env.PROPERTY_SEED ?? 20261225);

const rehearsal = useRehearsal();
const { aws } = rehearsal;
useNoPauses();

const maybe = <T>(...values: T[]) => fc.constantFrom<T | undefined>(undefined, ...values);
const edit = fc.oneof(
  fc.record({ label: maybe('a', 'b') }),
  fc.record({ desiredSize: maybe(1, 2, 3) }),
  fc.record({ maxSize: maybe(3, 4) }),
  fc.record({ minSize: maybe(1) }),
  fc.record({ subnetTags: maybe({ 'karpenter.sh/discovery': 'p*' }, { 'karpenter.sh/discovery': '*' }) }),
  fc.record({ warm: maybe(WarmNodes.all()) }),
  fc.constant({ isUpgrade: true }),
);
const denial = maybe(/^ec2:/, /^eks:/, /DescribeNodegroup/);
const event = fc.oneof(
  fc.constant({ block: 'starts' as const }),
  fc.constant({ block: 'ends' as const }),
  fc.constant({ odcr: 'ends' as const }),
  fc.record({ autoscaler: fc.nat(4) }),
);
const deploy = fc.record({
  edit,
  denied: fc.oneof(fc.constant(undefined), denial),
  failure: fc.option(fc.record({ denied: denial, meanwhile: fc.option(event) }), { freq: 2 }),
});

/** A group on a block and one on an ODCR, and a pool on each. The ODCR pool has a second type, which outlasts the first. */
function templateOf({ label, desiredSize, maxSize, minSize, subnetTags, warm, upgrades }: any) {
  const template = synthesize((stack) => {
    const group = { cluster: stack.cluster, desiredSize, maxSize, minSize, labels: label && { label } };
    new CapacityBlockNodegroup(stack, 'BlockGroup', { ...group, reservation: Reservation.fromId(BLOCK_ID) });
    new OdcrNodegroup(stack, 'OdcrGroup', { ...group, reservation: Reservation.fromId(ODCR_ID) });
    stack.odcrPool({ reservations: byId(ODCR_ID, OTHER_ID), fallback: { maxNodes: 9 }, subnetTags });
    stack.blockPool({ subnetTags, warmNodes: warm });
  });
  // A later release of the library sends its two lookups a higher contract.
  for (const { Type, Properties } of Object.values<any>(template.Resources)) {
    if (STATEFUL_TYPES.includes(Type)) Properties.contract = String(Number(CONTRACT_VERSION) + upgrades);
  }
  return template;
}

class World {
  public readonly deployment: CloudFormation;
  public block: 'scheduled' | 'active' | 'ended' = 'scheduled';

  constructor() {
    rehearsal.reset();
    this.deployment = rehearsal.stack('Gpu');
    aws.reservations = [
      scheduledBlock(),
      unused(odcr({ TotalInstanceCount: 4 })),
      unused(otherOdcr({ InstanceType: 'g6e.xlarge' })),
    ];
  }

  private get groups() {
    const names = [...this.deployment.resources].filter(([, { type }]) => type === NODEGROUP).sort();
    return names.map(([, { physicalId }]) => aws.nodegroups[physicalId].scalingConfig);
  }

  public get desiredSizes(): number[] {
    return this.groups.map(({ desiredSize }) => desiredSize);
  }

  public get warmReplicas(): number {
    return Math.max(0, ...rehearsal.ofKind(/Deployment/).map(({ spec }) => spec.replicas));
  }

  public happen(what: { block?: string; odcr?: string; autoscaler?: number }): void {
    const [onBlock, onOdcr] = this.groups;
    if (what.block === 'starts' && this.block === 'scheduled') {
      [this.block, aws.reservations[0]] = ['active', unused(activeBlock())];
      onBlock.desiredSize = onBlock.maxSize;
    } else if (what.block === 'ends' && this.block === 'active') {
      [this.block, aws.reservations[0]] = ['ended', unused(activeBlock({ State: 'expired' }))];
      Object.assign(onBlock, { minSize: 0, desiredSize: 0 });
    } else if (what.odcr) {
      aws.reservations[1] = unused(odcr({ State: 'expired' }));
    } else if (what.autoscaler !== undefined) {
      onOdcr.desiredSize = Math.max(onOdcr.minSize, Math.min(onOdcr.maxSize, what.autoscaler));
    }
  }
}

test('no history harms a node', async () => {
  const seen = { deployed: 0, refused: 0, rolledBack: 0, upgraded: 0 };
  const history = fc.array(fc.oneof(event, deploy), { minLength: 5, maxLength: 10 });
  const property = fc.asyncProperty(history, async (steps) => {
    const world = new World();
    let props: any = { desiredSize: 2, upgrades: 0 };
    await world.deployment.deploy(templateOf(props));
    const nodes = new NodeModel(rehearsal);

    for (const step of steps) {
      if (!('edit' in step)) {
        world.happen(step);
        continue;
      }
      const isUpgrade = 'isUpgrade' in step.edit;
      const next = { ...props, ...step.edit, upgrades: props.upgrades + Number(isUpgrade) };
      const before = { sizes: world.desiredSizes, warmReplicas: world.warmReplicas };
      const lowered = (['desiredSize', 'maxSize'] as const).filter((prop) => next[prop] < (props[prop] ?? 4));
      const floorOf = (sizes: number[]) => sizes.map((size) => Math.min(size, ...lowered.map((prop) => next[prop])));
      let floors = floorOf(before.sizes);

      aws.deny(step.denied ?? /^$/);
      const outcome = await world.deployment
        .deploy(templateOf(next), {
          failAtEnd: step.failure !== null,
          beforeRollback: () => {
            world.desiredSizes.forEach((size, index) => expect(size).toBeGreaterThanOrEqual(floors[index]));
            if (step.failure?.meanwhile) world.happen(step.failure.meanwhile);
            // A rollback lowers nothing at all.
            floors = world.desiredSizes;
            aws.deny(step.failure?.denied ?? step.denied ?? /^$/);
          },
        })
        .then(
          () => 'deployed' as const,
          (error) => {
            expect(error.message).toMatch(/^A later resource|^e(c2|ks):\w+ failed/);
            return error.message.startsWith('A later') ? 'rolledBack' : 'refused';
          },
        );
      seen[outcome]++;

      if (isUpgrade) seen.upgraded++;
      world.desiredSizes.forEach((size, index) => expect(size).toBeGreaterThanOrEqual(floors[index]));
      expect(nodes.drift()).toBeUndefined();
      if (outcome !== 'deployed' || next.warm === props.warm) {
        expect(world.warmReplicas).toBe(before.warmReplicas);
      }
      if (outcome === 'deployed') props = next;
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
  // A library that refused every deploy would harm nothing either.
  const { upgraded, ...outcomes } = seen;
  expect(Math.min(...Object.values(outcomes))).toBeGreaterThan(RUNS / 4);
  expect(upgraded).toBeGreaterThan(RUNS / 12);
}, 900_000);
