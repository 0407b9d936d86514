// The bundled handler and the real SDK, on a pool's first deploy.
import { CfnOutput, CfnParameter, Fn, Token } from 'aws-cdk-lib';
import { InstanceType, SecurityGroup, Subnet } from 'aws-cdk-lib/aws-ec2';
import {
  InstanceMatchCriteria,
  Karpenter,
  NodeRequirement,
  NodeTaintEffect,
  RequirementOperator,
  Reservation,
} from '../../../lib';
import { RESOURCE_TYPES } from '../../../lib/deploy/lookup/contract';
import { blockTemplate, byId, odcrTemplate, synthesize, usualActionsOf } from '../../support/apps';
import { useAws } from '../../support/aws-server';
import { deployed, requirement } from '../../support/deployment';
import { ApiError } from '../../support/ec2-api';
import {
  ACCOUNT,
  activeBlock,
  BLOCK_ID,
  GROUP_ARN,
  idOf,
  inHours,
  odcr,
  ODCR_ID,
  OTHER_ID,
  otherOdcr,
  placementGroupArn,
  scheduledBlock,
  subnet,
  tagged,
} from '../../support/fixtures';
import { bundledHandler, useNoPauses } from '../../support/handlers';

const aws = useAws();
useNoPauses();
beforeEach(() => {
  aws.reservations = [odcr(), scheduledBlock()];
});

const both = { reservations: byId(ODCR_ID, OTHER_ID) };
const types = (...names: string[]) => names.map((name) => new InstanceType(name));
const only = (key: string, ...values: string[]): NodeRequirement => ({ key, operator: RequirementOperator.IN, values });
const nvidia = { key: 'nvidia.com/gpu', value: 'true', effect: 'NoSchedule' };

describe('an id is enough', () => {
  test('for an ODCR, in ten calls', async () => {
    const { nodePool, nodeClass } = await deployed(odcrTemplate());
    expect(nodePool.spec.limits).toEqual({ cpu: '4800', nodes: '100' });
    expect(nodePool.spec.template.spec.taints).toEqual([nvidia]);
    expect(requirement(nodePool, 'instance-type')).toEqual(['g6e.12xlarge']);
    expect(nodeClass.spec.capacityReservationSelectorTerms).toEqual([{ id: ODCR_ID }]);
    expect(aws.calls).toHaveLength(10);
  });

  test('for a block that has not started', async () => {
    const { nodePool } = await deployed(blockTemplate({ maxNodes: 4 }));
    expect(nodePool.spec.limits).toEqual({ cpu: '768', nodes: '4' });
    expect(nodePool.metadata.annotations['eks-reserved/reserved-count']).toBe('4');
  });

  test.each([
    ['g5g.xlarge', '400', ['nvidia.com/gpu']],
    ['p6-b200.48xlarge', '19200', ['nvidia.com/gpu']],
    ['g6f.large', '200', ['nvidia.com/gpu']],
    ['g4ad.xlarge', '400', ['amd.com/gpu']],
    ['trn1.32xlarge', '12800', ['aws.amazon.com/neuron']],
    ['dl1.24xlarge', '9600', ['habana.ai/gaudi']],
    ['m7i.large', '200', []],
  ])('for %s, looked up or stated', async (name, cpu, taintKeys) => {
    aws.reservations = [odcr({ InstanceType: name })];
    for (const instanceTypes of [undefined, types(name)]) {
      const { spec } = (await deployed(odcrTemplate({ instanceTypes }))).nodePool;
      expect([spec.limits.cpu, spec.template.spec.taints.map(({ key }: any) => key)]).toEqual([cpu, taintKeys]);
    }
  });

  test('for a reservation that another account shares', async () => {
    aws.reservations = [odcr({ OwnerId: '999999999999' })];
    const reservations = [Reservation.fromId(`arn:aws:ec2:us-east-1:999999999999:capacity-reservation/${ODCR_ID}`)];
    expect((await deployed(odcrTemplate({ reservations }))).nodeClass.spec.capacityReservationSelectorTerms).toEqual([
      { id: ODCR_ID },
    ]);
  });
});

describe('limits', () => {
  test('grow past 100 with the reserved count, and count the largest type', async () => {
    aws.reservations = [
      odcr({ TotalInstanceCount: 100 }),
      otherOdcr({ InstanceType: 'g6e.xlarge', TotalInstanceCount: 20 }),
    ];
    expect((await deployed(odcrTemplate(both))).nodePool.spec.limits).toEqual({ cpu: '5760', nodes: '120' });
  });

  test('follow a maxNodes from a parameter', async () => {
    const template = blockTemplate((stack) => ({
      maxNodes: new CfnParameter(stack, 'Max', { type: 'Number' }).valueAsNumber,
    }));
    expect((await deployed(template, { Max: '3' })).nodePool.spec.limits).toEqual({ cpu: '576', nodes: '3' });
    await expect(deployed(template, { Max: '2.5' })).rejects.toThrow('maxNodes: 2.5 is not valid');
  });

  test('the facts are there for the rest of the stack', async () => {
    const template = synthesize((stack) => {
      const pool = stack.odcrPool({ maxNodes: 2 });
      const facts = [
        ...[pool.vcpusPerNode, pool.cpuLimit, pool.reservedCount].map((number) => Token.asString(number)),
        Fn.select(0, pool.instanceTypes),
        Fn.select(0, pool.zones),
      ];
      new CfnOutput(stack, 'Facts', { value: facts.join(' ') });
    });
    expect((await deployed(template)).resolve(template.Outputs.Facts.Value)).toBe('48 96 10 g6e.12xlarge us-east-1a');
  });
});

describe('selectors', () => {
  test('of all three kinds mix, over several pages, and a reservation matched twice counts once', async () => {
    const team = tagged({ team: 'ml', project: 'x' });
    const more = [1, 2, 3].map((index) =>
      odcr({ CapacityReservationId: idOf(index), TotalInstanceCount: 1, Tags: team }),
    );
    aws.reservations = [
      odcr({ Tags: team }),
      otherOdcr(),
      ...more,
      odcr({ CapacityReservationId: idOf(4), State: 'expired' }),
    ];
    aws.groups[GROUP_ARN] = [ODCR_ID, idOf(4), OTHER_ID];
    aws.pageSize = 1;
    const byTags = Reservation.fromTags(
      { team: 'ml', project: '*' },
      { ownerId: ACCOUNT, instanceMatchCriteria: InstanceMatchCriteria.TARGETED },
    );
    const { nodePool, nodeClass } = await deployed(
      odcrTemplate({ reservations: [...byId(ODCR_ID), byTags, Reservation.fromGroupArn(GROUP_ARN)] }),
    );

    expect(nodePool.metadata.annotations['eks-reserved/reserved-count']).toBe('23');
    expect(nodeClass.spec.capacityReservationSelectorTerms).toEqual([
      { id: ODCR_ID },
      { id: OTHER_ID },
      { tags: { team: 'ml', project: '*' }, ownerID: ACCOUNT, instanceMatchCriteria: 'targeted' },
    ]);
  });

  test.each([
    [{ ownerId: ACCOUNT }, { OwnerId: '999999999999' }],
    [{ instanceMatchCriteria: InstanceMatchCriteria.TARGETED }, { InstanceMatchCriteria: 'open' }],
  ])('by tags with %j leave out a match with %j', async (options, fields) => {
    const Tags = tagged({ team: 'ml' });
    aws.reservations = [odcr({ Tags }), otherOdcr({ Tags, ...fields })];
    const { nodePool } = await deployed(
      odcrTemplate({ reservations: [Reservation.fromTags({ team: 'ml' }, options)] }),
    );
    expect(nodePool.metadata.annotations['eks-reserved/reserved-count']).toBe('10');
  });

  test('that are tokens are normalized and checked at deploy', async () => {
    const template = odcrTemplate((stack) => ({ reservations: byId(new CfnParameter(stack, 'Id').valueAsString) }));
    const { nodeClass } = await deployed(template, {
      Id: ` arn:aws:ec2:us-east-1:${ACCOUNT}:capacity-reservation/${ODCR_ID.toUpperCase()}`,
    });
    expect(nodeClass.spec.capacityReservationSelectorTerms).toEqual([{ id: ODCR_ID }]);
    await expect(deployed(template, { Id: 'cb-0123' })).rejects.toThrow('starts with cr-');
  });

  test('an unknown id fails, with the id and the region', async () => {
    await expect(deployed(odcrTemplate(both))).rejects.toThrow(
      `The reservation ${OTHER_ID} was not found in us-east-1. Check the id`,
    );
  });

  test('tags that match nothing fail, and mention sharing', async () => {
    await expect(deployed(odcrTemplate({ reservations: [Reservation.fromTags({ team: 'ml' })] }))).rejects.toThrow(
      /tags team=ml in us-east-1.*owner's tags are not visible on a shared reservation/,
    );
  });

  test('a group that does not exist, or has more members than a class holds, fails', async () => {
    const template = odcrTemplate({ reservations: [Reservation.fromGroupArn(GROUP_ARN)] });
    await expect(deployed(template)).rejects.toThrow(`No reservation matches the group ${GROUP_ARN}`);
    aws.groups[GROUP_ARN] = Array.from({ length: 31 }, (_, index) => idOf(index));
    aws.reservations = aws.groups[GROUP_ARN].map((id) => odcr({ CapacityReservationId: id }));
    await expect(deployed(template)).rejects.toThrow(
      /31 entries, and a node class holds 30.*\[too-many-reservations\]/,
    );
  });

  test.each(['active', 'pending', 'scheduled', 'payment-pending', 'assessing', 'delayed'])(
    'a reservation that is %s is fine',
    async (State) => {
      aws.reservations = [odcr({ State })];
      expect(requirement((await deployed(odcrTemplate())).nodePool, 'instance-type')).toEqual(['g6e.12xlarge']);
    },
  );

  test.each(['expired', 'cancelled', 'cancelling', 'failed', 'payment-failed', 'unsupported', 'unavailable'])(
    'one that is %s fails',
    async (State) => {
      aws.reservations = [odcr({ State })];
      await expect(deployed(odcrTemplate())).rejects.toThrow(`${ODCR_ID} is ${State} in us-east-1`);
    },
  );
});

describe('a reservation that Karpenter would silently leave unused fails the deploy', () => {
  test('when it is of the other kind', async () => {
    await expect(deployed(odcrTemplate({ reservations: byId(BLOCK_ID) }))).rejects.toThrow('Use CapacityBlockNodePool');
    await expect(deployed(blockTemplate({ reservations: byId(ODCR_ID) }))).rejects.toThrow('Use OdcrNodePool');
  });

  test.each([
    [
      'its zone has no subnet',
      { AvailabilityZone: 'us-east-1d' },
      {},
      'is in us-east-1d, but the subnets tagged karpenter.sh/discovery=prod are in us-east-1a, us-east-1b and us-east-1c. Tag a subnet in us-east-1d',
    ],
    ['no subnet has the tags', {}, { subnetTags: { a: 'b' } }, 'there are no subnets tagged a=b'],
    [
      'no security group has the tags',
      {},
      { securityGroupTags: { a: 'b' } },
      'no security groups tagged a=b in us-east-1',
    ],
    ['it is past its end date', { EndDate: inHours(-1) }, {}, 'is past its end date'],
    ['it is for Windows', { InstancePlatform: 'Windows' }, {}, 'platform Windows'],
    ['it is dedicated', { Tenancy: 'dedicated' }, {}, 'Add karpenter.k8s.aws/instance-tenancy In [dedicated]'],
    [
      'the pool is dedicated',
      {},
      { requirements: [only('karpenter.k8s.aws/instance-tenancy', 'dedicated')] },
      'excludes default',
    ],
    ['instanceTypes lacks its type', {}, { instanceTypes: types('g6e.xlarge') }, 'Add g6e.12xlarge'],
    [
      'instanceTypes has a typo',
      {},
      { instanceTypes: types('g6e.12xlarge', 'g6e.13xlarge') },
      /g6e.13xlarge.*Check the spelling.*unknown-instance-type/,
    ],
    [
      'a requirement excludes its architecture',
      {},
      { requirements: [only('kubernetes.io/arch', 'arm64')] },
      'kubernetes.io/arch In [arm64] excludes amd64',
    ],
    [
      'a requirement excludes its family',
      {},
      { requirements: [only('karpenter.k8s.aws/instance-family', 'g5')] },
      'excludes g6e',
    ],
    [
      'a requirement excludes its zone',
      {},
      { requirements: [only('topology.k8s.aws/zone-id', 'use1-az2')] },
      'excludes use1-az1',
    ],
    [
      'a label excludes its zone',
      {},
      { labels: { 'topology.kubernetes.io/zone': 'us-east-1b' } },
      'excludes us-east-1a',
    ],
    ['its type has no EFA', { InstanceType: 'g6e.xlarge' }, { efa: true }, 'g6e.xlarge does not support EFA'],
  ])('when %s', async (_, reservation, props, message) => {
    aws.reservations = [odcr(reservation)];
    await expect(deployed(odcrTemplate(props))).rejects.toThrow(message);
  });

  test('but not when it is dedicated and the pool asks for that', async () => {
    aws.reservations = [odcr({ Tenancy: 'dedicated' })];
    const { nodePool } = await deployed(
      odcrTemplate({ requirements: [only('karpenter.k8s.aws/instance-tenancy', 'dedicated')] }),
    );
    expect(requirement(nodePool, 'instance-tenancy')).toEqual(['dedicated']);
  });

  test('when it is dedicated and the pool allows both tenancies, of which Karpenter takes the shared one', async () => {
    aws.reservations = [odcr({ Tenancy: 'dedicated' })];
    const tenancy = (operator: RequirementOperator, ...values: string[]) =>
      odcrTemplate({ requirements: [{ key: 'karpenter.k8s.aws/instance-tenancy', operator, values }] });
    await expect(deployed(tenancy(RequirementOperator.IN, 'default', 'dedicated'))).rejects.toThrow(
      '[dedicated-tenancy]',
    );
    await expect(deployed(tenancy(RequirementOperator.NOT_IN, 'default'))).resolves.toBeDefined();
  });

  test('when the subnets or security groups that were passed do not serve it', async () => {
    const withSubnet = (id: string) =>
      odcrTemplate((stack) => ({ subnets: [Subnet.fromSubnetId(stack, 'Subnet', id)] }));
    await expect(deployed(withSubnet('subnet-0b'))).rejects.toThrow(
      'the subnets subnet-0b are in us-east-1b. Pass a subnet in us-east-1a',
    );
    await expect(
      deployed(
        odcrTemplate((stack) => ({ securityGroups: [SecurityGroup.fromSecurityGroupId(stack, 'Group', 'sg-0gone')] })),
      ),
    ).rejects.toThrow('sg-0gone');
    expect((await deployed(withSubnet('subnet-0a'))).nodeClass.spec.subnetSelectorTerms).toEqual([{ id: 'subnet-0a' }]);
  });

  test('when accelerators differ, unless the taints are stated', async () => {
    aws.reservations = [odcr(), otherOdcr({ InstanceType: 'trn1.32xlarge' })];
    await expect(deployed(odcrTemplate(both))).rejects.toThrow(
      /nvidia.com\/gpu and trn1.32xlarge has aws.amazon.com\/neuron. Set `taints`/,
    );
    const taints = [{ key: 'team', effect: NodeTaintEffect.NO_SCHEDULE }];
    expect((await deployed(odcrTemplate({ ...both, taints }))).nodePool.spec.template.spec.taints).toEqual(taints);
  });

  test('with all of its problems at once, each with its id', async () => {
    aws.reservations = [odcr({ AvailabilityZone: 'us-east-1d', InstancePlatform: 'Windows' })];
    const error = await deployed(odcrTemplate()).catch((failure) => failure);
    expect(error.message.split('\n')).toEqual([
      expect.stringMatching(/Windows.* \[wrong-platform\]$/),
      expect.stringMatching(/us-east-1d.* \[no-subnet-in-zone\]$/),
    ]);
  });
});

describe('EFA', () => {
  const inGroup = (name: string, account = ACCOUNT) => ({
    PlacementGroupArn: placementGroupArn(name, account),
  });

  test('p5.48xlarge gets a primary interface and 32 for EFA, with its zone, taint and labels', async () => {
    const deployment = await deployed(blockTemplate({ efa: true }));
    const { nodeClass, nodePool } = deployment;
    const [primary, ...efa] = nodeClass.spec.networkInterfaces;
    expect(primary).toEqual({ networkCardIndex: 0, deviceIndex: 0, interfaceType: 'interface' });
    expect(efa).toEqual(
      Array.from({ length: 32 }, (_, card) => ({
        networkCardIndex: card,
        deviceIndex: card === 0 ? 1 : 0,
        interfaceType: 'efa-only',
      })),
    );
    expect(requirement(nodePool, '/zone')).toEqual(['us-east-1a']);
    expect(nodePool.spec.template.spec.taints).toEqual([nvidia, { ...nvidia, key: 'vpc.amazonaws.com/efa' }]);
    expect(nodePool.spec.template.metadata.labels).toMatchObject({ 'efa': 'true', 'workload-type': 'gpu-efa' });
    expect(deployment.ofType('AWS::EC2::SecurityGroup')[0].properties.VpcId).toBe('vpc-0main');
    expect(nodeClass.spec.securityGroupSelectorTerms).toEqual([
      { tags: { 'karpenter.sh/discovery': 'prod' } },
      { id: expect.stringMatching(/^sg-/) },
    ]);
    expect(aws.calls).toHaveLength(10);
  });

  test.each([
    ['a plain ODCR selects no placement group', {}, null],
    ['an ODCR in a placement group selects it', inGroup('fabric'), { name: 'fabric' }],
    ["an ODCR in another account's selects none", inGroup('fabric', '999999999999'), null],
  ])('%s', async (_, fields, selector) => {
    aws.reservations = [odcr(fields)];
    expect((await deployed(odcrTemplate({ efa: true }))).nodeClass.spec.placementGroupSelector).toEqual(selector);
  });

  test('a block selects none, and nor does an ODCR without EFA', async () => {
    aws.reservations = [odcr(inGroup('fabric')), activeBlock(inGroup('fabric'))];
    expect((await deployed(blockTemplate({ efa: true }))).nodeClass.spec).not.toHaveProperty('placementGroupSelector');
    expect((await deployed(odcrTemplate())).nodeClass.spec).not.toHaveProperty('placementGroupSelector');
  });

  test.each([
    ['types', { InstanceType: 'p5.48xlarge' }, 'one instance type'],
    ['zones', { AvailabilityZone: 'us-east-1b' }, 'one zone'],
    ['placement groups', inGroup('fabric'), `${ODCR_ID} is in none and ${OTHER_ID} is in fabric`],
  ])('fails on mixed %s', async (_, fields, message) => {
    aws.reservations = [odcr(), otherOdcr(fields)];
    await expect(deployed(odcrTemplate({ ...both, efa: true }))).rejects.toThrow(message);
  });

  test('fails on subnets of two VPCs', async () => {
    aws.subnets.push(subnet('a', { SubnetId: 'subnet-0far', VpcId: 'vpc-0far' }));
    await expect(deployed(odcrTemplate({ efa: true }))).rejects.toThrow('vpc-0main and vpc-0far');
  });

  test('on Auto Mode the primary interface brings pod addresses', async () => {
    const { nodeClass } = await deployed(blockTemplate({ efa: true, karpenter: Karpenter.eksAutoMode() }));
    const [primary, ...efa] = nodeClass.spec.advancedNetworking.networkInterfaces;
    expect([primary.secondaryIPv4PrefixCount, efa.length]).toEqual([2, 32]);
  });
});

describe('calls', () => {
  test.each(['DescribeCapacityReservations', 'DescribeInstanceTypes', 'DescribeSubnets', 'DescribeSecurityGroups'])(
    'a denied %s fails the deploy, and is named',
    async (name) => {
      aws.deny(new RegExp(name));
      await expect(deployed(blockTemplate({ maxNodes: 4 }))).rejects.toThrow(
        new RegExp(`^ec2:${name} failed with UnauthorizedOperation.* Allow ec2:${name}`),
      );
    },
  );

  test('are tried again while a new policy spreads', async () => {
    aws.deny(/DescribeInstanceTypes/);
    const denied = aws.refuse;
    aws.refuse = (action) => (aws.calls.length <= 12 ? denied(action) : undefined);
    expect((await deployed(odcrTemplate())).nodePool.spec.limits.cpu).toBe('4800');
  });

  test('outlast being throttled 50 times in a row on every call, event after event', async () => {
    for (let event = 0; event < 3; event++) {
      aws.calls = [];
      aws.refuse = (action) =>
        aws.calls.filter((call) => call === action).length <= 50
          ? new ApiError('RequestLimitExceeded', 'Slow down.', 503)
          : undefined;
      expect((await deployed(odcrTemplate())).nodePool.spec.limits.cpu).toBe('4800');
    }
    aws.refuse = () => new ApiError('RequestLimitExceeded', 'Slow down.', 503);
    await expect(deployed(odcrTemplate())).rejects.toThrow('The account is being throttled');
  });

  test.each([
    ['ids', byId(ODCR_ID)],
    ['a group', [Reservation.fromGroupArn(GROUP_ARN)]],
  ])('for %s are exactly those that the policy allows', async (_, reservations) => {
    aws.groups[GROUP_ARN] = [ODCR_ID];
    const template = odcrTemplate({ reservations, efa: true });
    await deployed(template);
    expect([...new Set(aws.calls)].sort()).toEqual(usualActionsOf(template, /EksReservedLookupRole/));
  });

  test.each(['', 'AWSCDK::CustomResourceProviderFramework::CREATE_FAILED', 'v1.garbage'])(
    'are not made by a Delete, whatever its physical id (%j)',
    async (PhysicalResourceId) => {
      const event = {
        RequestType: 'Delete',
        ResourceType: RESOURCE_TYPES.pool,
        PhysicalResourceId,
        ResourceProperties: {},
      };
      expect(await bundledHandler('lookup')(event)).toEqual({ PhysicalResourceId });
      expect(aws.calls).toEqual([]);
    },
  );
});
