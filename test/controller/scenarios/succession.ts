// Block after block, and the fallback, with no deploy in between.
import { InstanceType } from 'aws-cdk-lib/aws-ec2';
import { NodeAmi, NodeAmiFamily, RequirementOperator, Reservation, WarmNodes } from '../../../lib';
import { ApiError } from '../../support/ec2-api';
import { inHours } from '../../support/fixtures';
import { image } from '../../support/images';
import { Scenario, Scenarios } from '../support/scenario';

const GPU = { 'nvidia.com/gpu': 1 };
const labelsOf = ({ nodes }: Scenario, key: string) => [...new Set(nodes.map(({ metadata }) => metadata.labels[key]))];

export function successionScenarios({ scenario }: Scenarios) {
  scenario(
    'a tagged EFA pool follows three blocks of other zones and sizes, beside a pool for another type',
    async (pool) => {
      const tags = { pool: pool.name };
      const other = new Scenario(pool.bed, `${pool.name}-trn`);
      for (const [each, type] of [
        [pool, 'p5.48xlarge'],
        [other, 'trn2.48xlarge'],
      ] as const) {
        const reservations = [Reservation.fromTags(tags, { instanceTypes: [new InstanceType(type)], optional: true })];
        await each.deployApp((stack) =>
          stack.blockPool({ nodePoolName: each.name, reservations, efa: true, warmNodes: WarmNodes.upTo(4) }),
        );
      }
      const errors = async (each: Scenario) => (await each.findings()).filter(({ severity }) => severity === 'error');
      expect(await errors(pool)).toEqual([]);
      const trainium = pool.activeBlock({ tags, type: 'trn2.48xlarge', size: 1, zone: 'b' });

      for (const [zone, size] of [
        ['a', 2],
        ['b', 3],
        ['c', 1],
      ] as const) {
        const block = pool.scheduledBlock({ tags, zone, size, fields: { EndDate: inHours(72) } });
        block.start();
        await pool.until(`the block in ${zone} is full`, () => block.instances.length === size);
        await pool.untilNodes(size);
        expect(labelsOf(pool, 'topology.kubernetes.io/zone')).toEqual([`us-east-1${zone}`]);
        expect(block.instances.map(({ NetworkInterfaces }) => NetworkInterfaces.length)).toEqual(Array(size).fill(33));
        await pool.bed.anotherPoolGetsANode();
        if (zone === 'c') break;
        block.nearItsEnd();
      }
      await other.untilNodes(1);
      // Karpenter would rather overestimate a block's free slots, most of all when it is ending. EC2 refuses those launches.
      const log = pool.bed.logOn('"launched nodeclaim"').join();
      const launchesOf = ({ claimsEver }: Scenario) =>
        claimsEver.filter(({ metadata }) => log.includes(`"${metadata.name}"`)).length;
      expect([launchesOf(other), trainium.instances.length, launchesOf(pool)]).toEqual([1, 1, 6]);
      expect([await errors(pool), await errors(other)]).toEqual([[], []]);
    },
  );

  scenario('a pod that started on the fallback moves onto the block when that starts', async (pool) => {
    const block = pool.scheduledBlock({ size: 1 });
    await pool.deploy(block, { efa: true, fallback: { maxNodes: 1 } });
    await pool.run(1, GPU);
    await pool.untilRunning(1);
    expect(pool.capacityTypes).toEqual(['on-demand']);
    expect(
      (await pool.cli('list', '-o', 'json')).json().filter(({ name }: any) => name.startsWith(pool.name)),
    ).toMatchObject([{ name: pool.name, nodes: 1, fallback: { nodes: 1, capacityTypes: ['on-demand'] } }]);
    block.start();
    await pool.until('it has moved', () => pool.capacityTypes.join() === 'reserved');
    await pool.untilRunning(1);
    expect(await pool.findings()).toEqual([]);
  });

  scenario('doctor names an on-demand node that may not be moved beside a block that has started', async (pool) => {
    const block = pool.scheduledBlock({ size: 1 });
    await pool.deploy(block, { fallback: { maxNodes: 2 } });
    await pool.startPod('job', GPU, { metadata: { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } } });
    await pool.untilRunning(1);

    block.start();

    await pool.until('Karpenter has found it', () => pool.nodeClass.status.capacityReservations?.length);
    await pool.untilFinding('on-demand-beside-idle', /1 fallback node/);
    expect(pool.capacityTypes).toEqual(['on-demand']);
  });

  scenario(
    'the ODCR comes first, then Spot of other families, up to a limit that a burst cannot pass',
    async (pool) => {
      const requirements = [
        { key: 'karpenter.k8s.aws/instance-family', operator: RequirementOperator.IN, values: ['g5', 'g6'] },
      ];
      await pool.deploy(pool.odcr({ size: 2 }), { fallback: { spot: true, requirements, limits: { memory: '40Gi' } } });
      await pool.run(8, GPU);
      await pool.untilRunning(4);
      await pool.bed.anotherPoolGetsANode();
      expect(pool.capacityTypes).toEqual(['reserved', 'reserved', 'spot', 'spot']);
      expect(await pool.findings()).toEqual([]);

      expect((await pool.cli('delete', pool.name, '--force', '--yes')).code).toBe(0);
      expect(
        [...pool.bed.pools.values(), ...pool.claims].filter(({ metadata }) => metadata.name.startsWith(pool.name)),
      ).toEqual([]);
    },
  );

  scenario('without Spot capacity the fallback takes on-demand', async (pool) => {
    const instanceTypes = [new InstanceType('g6e.12xlarge')];
    pool.bed.aws.fleet.faults.set(
      `${pool.name}-fallback/spot`,
      new ApiError('InsufficientInstanceCapacity', 'There is no Spot capacity.'),
    );
    await pool.deploy(pool.odcr({ size: 1 }), { fallback: { spot: true, instanceTypes, maxNodes: 1 } });
    await pool.run(3, GPU);
    await pool.untilRunning(2);
    expect(pool.capacityTypes).toEqual(['on-demand', 'reserved']);
  });

  scenario('an AMI by name boots the newest match, on a fast disk', async (pool) => {
    const { aws } = pool.bed;
    aws.images.all.push(
      image('ami-0new', { Name: 'runner-2' }),
      image('ami-0old', { Name: 'runner-1', CreationDate: '2026-01-01T00:00:00.000Z' }),
    );
    const block = pool.activeBlock({ size: 1 });
    const ami = NodeAmi.fromName('runner-*', NodeAmiFamily.AL2023);
    await pool.deploy(block, {
      ami,
      diskIops: 12_000,
      diskThroughput: 500,
      diskSnapshotId: 'snap-0a',
      warmNodes: WarmNodes.all(),
    });
    await pool.untilNodes(1);
    const [{ InstanceId, ImageId }] = block.instances;
    expect([ImageId, aws.fleet.launchData.get(InstanceId).BlockDeviceMapping[0].Ebs]).toMatchObject([
      'ami-0new',
      { Iops: '12000', Throughput: '500', SnapshotId: 'snap-0a' },
    ]);
  });
}
