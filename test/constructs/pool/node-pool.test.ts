import { App, AppProps, CfnParameter, Duration, RemovalPolicy, Size, Stack, Stage, Tags } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { InstanceType, SecurityGroup, Subnet, Vpc } from 'aws-cdk-lib/aws-ec2';
import * as eks from 'aws-cdk-lib/aws-eks';
import * as eksV2 from 'aws-cdk-lib/aws-eks-v2';
import { IInstanceProfile, InstanceProfile, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { loadAll } from 'js-yaml';
import {
  ConsolidationPolicy,
  Delay,
  DisruptionReason,
  Karpenter,
  NodeAmi,
  NodeAmiFamily,
  NodeTaintEffect,
  Overrides,
  RequirementOperator,
  Reservation,
  ReservedNodePoolProps,
  WarmNodes,
} from '../../../lib';
import { isV1 } from '../../../lib/constructs/private/cluster';
import { RESOURCE_TYPES } from '../../../lib/deploy/lookup/contract';
import {
  actionsOf,
  byId,
  CLUSTER_KINDS,
  CLUSTERS,
  importedCluster,
  KUBECTL_ROLE,
  odcrTemplate,
  PoolProps,
  resourcesOf,
  statementsOf,
  synthesize,
  TestStack,
  warningsOf,
} from '../../support/apps';
import { MANIFEST } from '../../support/cloudformation';
import { GROUP_ARN, ODCR_ID } from '../../support/fixtures';

const EXPLICIT_STACK_TAGS = { context: { '@aws-cdk/core:explicitStackTags': true } };

const withController = (stack: Stack) =>
  Karpenter.selfManaged({
    controllerRole: Role.fromRoleName(stack, `Controller${stack.node.children.length}`, 'Controller'),
  });
const allNeeds = (stack: Stack): PoolProps => ({ efa: true, nodeAccessEntry: true, karpenter: withController(stack) });
const idsLike = (template: any, pattern: RegExp) => Object.keys(template.Resources).filter((id) => pattern.test(id));

describe.each(CLUSTER_KINDS)('on a cluster of %s', (cluster) => {
  const stack = new TestStack({ cluster });
  const pools = [stack.odcrPool(), stack.blockPool({ efa: true })];
  const template = stack.template.toJSON();

  test('we can tell which module it is of', () => {
    expect(isV1(stack.cluster)).toBe(cluster.startsWith('aws-eks,'));
  });

  test('the manifests read as expected', () => {
    expect(pools.map((pool) => pool.toYaml()).join('')).toMatchSnapshot();
  });

  test('each object is a manifest of its own, unpruned, and the pool waits for its class', () => {
    const [[poolId], [classId]] = [
      idsLike(template, /^NodePoolInference/),
      idsLike(template, /^EC2NodeClassInference/),
    ];
    expect(template.Resources[poolId]).toMatchObject({
      Type: MANIFEST,
      DependsOn: expect.arrayContaining([classId]),
      DeletionPolicy: 'Delete',
    });
    expect(Object.keys(template.Resources[classId].Properties)).not.toEqual(
      expect.arrayContaining([expect.stringMatching(/Prune|Overwrite/)]),
    );
    expect(resourcesOf(template, RESOURCE_TYPES.pool)).toHaveLength(2);
    expect(idsLike(template, /^EksReservedLookupFunction/)).toHaveLength(1);
  });
});

test('every prop reaches the manifests', () => {
  const stack = new TestStack();
  // The others exclude one of these, or reach no manifest.
  type Other =
    | 'fallback'
    | 'defaultLabels'
    | 'nodeRole'
    | 'subnetTags'
    | 'securityGroupTags'
    | 'cluster'
    | 'nodeAccessEntry'
    | 'removalPolicy'
    | 'adoptExisting'
    | 'readinessCheck'
    | 'revision'
    | 'waiveChecks';
  const props: Required<Omit<ReservedNodePoolProps, Other>> = {
    nodePoolName: 'everything',
    nodeClassName: 'ours',
    limits: { 'memory': '4Ti', 'nvidia.com/gpu': 48 },
    diskIops: 12_000,
    diskThroughput: 500,
    diskSnapshotId: 'snap-0a',
    karpenter: Karpenter.selfManaged({ version: '1.15' }),
    efa: true,
    warmNodes: WarmNodes.upTo(3, { namespace: 'gpu', image: 'example.com/pause:1' }),
    osDiskSize: Size.gibibytes(8),
    instanceProfile: InstanceProfile.fromInstanceProfileName(stack, 'Profile', 'Gpus'),
    reservations: [...byId(ODCR_ID), Reservation.fromTags({ team: 'ml' }), Reservation.fromGroupArn(GROUP_ARN)],
    instanceTypes: [new InstanceType('g6e.12xlarge')],
    maxNodes: 12,

    subnets: [Subnet.fromSubnetId(stack, 'Subnet', 'subnet-0a')],
    securityGroups: [SecurityGroup.fromSecurityGroupId(stack, 'Group', 'sg-0nodes')],
    ami: NodeAmi.fromSsmParameter('/amis/gpu', NodeAmiFamily.BOTTLEROCKET),
    diskSize: Size.tebibytes(1),
    diskKey: new Key(stack, 'Key'),
    instanceStoreRaid0: false,
    labels: { 'team': 'ml', 'workload-type': 'serving' },
    annotations: { 'example.com/owner': 'yes' },
    taints: [{ key: 'team', value: 'ml', effect: NodeTaintEffect.NO_EXECUTE }],
    startupTaints: [{ key: 'warming', value: '', effect: NodeTaintEffect.NO_SCHEDULE }],
    requirements: [{ key: 'kubernetes.io/arch', operator: RequirementOperator.IN, values: ['amd64'] }],
    instanceTags: { 'cost-center': '042' },
    kubelet: { maxPods: 50 },
    userData: '[settings]\nmotd = "$HOME"\n',
    weight: 10,
    consolidationPolicy: ConsolidationPolicy.WHEN_EMPTY,
    consolidateAfter: Delay.never(),
    budgets: [
      { nodes: '0', reasons: [DisruptionReason.DRIFTED], schedule: '0 9 * * mon-fri', duration: Duration.minutes(90) },
    ],
    expireAfter: Delay.after(Duration.days(14)),
    terminationGracePeriod: Duration.seconds(90),
    nodePoolOverrides: { spec: { limits: { nodes: Overrides.REMOVE } } },
    nodeClassOverrides: { spec: { detailedMonitoring: true } },
  };
  const pool = stack.odcrPool({ ...props, nodeRole: undefined });
  expect(pool.toYaml()).toMatchSnapshot();
  expect(pool.tolerations).toEqual([{ key: 'team', operator: 'Equal', value: 'ml', effect: 'NoExecute' }]);
});

test('on Auto Mode the disk has its size and its key', () => {
  const stack = new TestStack();
  const diskKey = Key.fromKeyArn(stack, 'Key', 'arn:aws:kms:us-east-1:111122223333:key/disks');
  const pool = stack.odcrPool({ karpenter: Karpenter.eksAutoMode(), diskSize: Size.gibibytes(300), diskKey });
  expect((loadAll(pool.toYaml()) as any[])[0].spec.ephemeralStorage).toEqual({
    size: '300Gi',
    kmsKeyID: diskKey.keyArn,
  });
});

test('a map that the caller changes afterwards changes nothing', () => {
  const stack = new TestStack();
  const annotations = { note: 'checked' };
  const pool = stack.odcrPool({ annotations });
  annotations.note = 'sneaked';
  expect(pool.toYaml() + JSON.stringify(stack.template.toJSON())).not.toContain('sneaked');
});

test('a pod spec gets literals', () => {
  const pool = new TestStack().blockPool({ efa: true });
  expect([pool.nodePoolName, pool.nodeClassName, pool.nodeSelector]).toEqual([
    'training',
    'training-nodeclass',
    { 'eks-reserved/pool': 'training' },
  ]);
  expect(pool.tolerations).toEqual(
    ['nvidia.com/gpu', 'amd.com/gpu', 'aws.amazon.com/neuron', 'habana.ai/gaudi', 'vpc.amazonaws.com/efa'].map(
      (key) => ({ key, operator: 'Exists', effect: 'NoSchedule' }),
    ),
  );
});

test('the stand-ins that CDK gives a first synth, before its context lookups, are let through', () => {
  const stack = new TestStack({ env: { account: '111122223333', region: 'us-east-1' } });
  const subnets = Vpc.fromLookup(stack, 'Vpc', { isDefault: false }).privateSubnets;
  const reservations = byId(StringParameter.valueFromLookup(stack, '/gpu/reservation'));
  expect(stack.odcrPool({ subnets, reservations }).toYaml()).toContain('p-12345');
});

test('clusters and roles of different stacks are told apart, even with the same logical id', () => {
  const app = new App();
  const teams = ['Red', 'Blue'].map((id) => new TestStack({ scope: app, id, cluster: 'aws-eks-v2, owned' }));
  const roles = teams.map((team) => new Role(team, 'Nodes', { assumedBy: new ServicePrincipal('ec2.amazonaws.com') }));
  teams.forEach((team) => team.odcrPool());

  const shared = new TestStack({ scope: app, id: 'Shared' });
  roles.forEach((nodeRole, index) => shared.odcrPool({ ...allNeeds(shared), nodeRole }, `Role${index}`));
  teams.forEach(({ cluster }, index) => shared.odcrPool({ cluster, readinessCheck: {} }, `Cluster${index}`));
  const template = shared.template.toJSON();
  expect(
    [/^NodeAccessEntry/, /^ControllerPolicy/, /^ClusterRoleBinding/].map((id) => idsLike(template, id).length),
  ).toEqual([2, 2, 2]);
});

describe('synth refuses', () => {
  test.each<[string, (stack: TestStack) => PoolProps, string | RegExp]>([
    ['a bad prop, and names the construct', () => ({ maxNodes: 0 }), /^Gpu\/Inference: maxNodes: 0 is not valid/],
    [
      'an aws-eks import with only a role',
      (stack) => ({
        cluster: eks.Cluster.fromClusterAttributes(stack, 'Bare', { clusterName: 'a', kubectlRoleArn: KUBECTL_ROLE }),
      }),
      'neither kubectlLayer nor kubectlProvider',
    ],
    [
      'an aws-eks-v2 import with no provider',
      (stack) => ({ cluster: eksV2.Cluster.fromClusterAttributes(stack, 'Bare', { clusterName: 'a' }) }),
      'no kubectlProvider',
    ],
    ['a name that is a token', (stack) => ({ nodePoolName: stack.region }), 'nodePoolName is a token'],
    ['subnets given twice', () => ({ subnets: [], subnetTags: { a: 'b' } }), 'Both subnets and subnetTags'],
    ['a bare id', () => ({ reservations: [ODCR_ID as any] }), 'reservations[0] is missing or of the wrong type'],
    ['a Duration for a Delay', () => ({ expireAfter: Duration.days(1) as any }), 'Use Delay.after()'],
    [
      'a string for a Duration',
      () => ({ terminationGracePeriod: '1h' as any }),
      'terminationGracePeriod is missing or of the wrong type',
    ],
    ['a number for a Size', () => ({ diskSize: 500 as any }), 'diskSize is missing or of the wrong type'],
    [
      'a patch inside a deploy-time value',
      () => ({ efa: true, nodeClassOverrides: { spec: { placementGroupSelector: { name: 'a' } } } }),
      'deploy-time value',
    ],
    [
      'adopting without RETAIN',
      () => ({ adoptExisting: true, removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE }),
      'a rollback would delete',
    ],
    [
      'a budget window that can only be in seconds',
      (stack) => ({
        budgets: [
          {
            nodes: '0',
            schedule: '@daily',
            duration: Duration.seconds(new CfnParameter(stack, 'Seconds', { type: 'Number' }).valueAsNumber),
          },
        ],
      }),
      'a token in seconds',
    ],
    ['a snapshot', () => ({ removalPolicy: RemovalPolicy.SNAPSHOT }), 'no SNAPSHOT'],
    [
      'an access entry for an unknown role',
      (stack) => ({
        nodeAccessEntry: true,
        nodeRole: undefined,
        instanceProfile: InstanceProfile.fromInstanceProfileName(stack, 'P', 'p'),
      }),
      'nodeAccessEntry needs the role',
    ],
    ['a wait that outlasts Lambda', () => ({ readinessCheck: { timeout: Duration.minutes(14) } }), 'from 1 to 780'],
    ['a placement with no VPC', () => ({ readinessCheck: { securityGroups: [] } }), 'no vpc'],
  ])('%s', (_, props, message) => {
    const stack = new TestStack();
    expect(() => stack.odcrPool(props(stack))).toThrow(message);
  });

  test('one name twice on a cluster, even from two stacks, but not on two clusters or in two stages', () => {
    const app = new App();
    const first = new TestStack({ scope: app, id: 'First' });
    first.odcrPool({ fallback: { maxNodes: 1 } });
    const second = new TestStack({ scope: app, id: 'Second' });
    expect(() => second.blockPool({ nodeClassName: 'inference-nodeclass' })).toThrow(
      'First/Inference already has the node class "inference-nodeclass"',
    );
    expect(() => second.blockPool({ nodePoolName: 'inference-fallback' }, 'Other')).toThrow(
      'already has the NodePool "inference-fallback"',
    );
    expect(() =>
      first.odcrPool({ cluster: importedCluster(first, 'staging', 'Staging'), nodePoolName: 'inference' }, 'Other'),
    ).not.toThrow();
    expect(() => new TestStack({ scope: new Stage(app, 'Stage') }).odcrPool()).not.toThrow();
  });

  test('one name on two clusters of a stack that logical ids cannot tell apart', () => {
    const stack = new TestStack();
    const pool = (id: string) =>
      stack.odcrPool(
        {
          nodePoolName: 'gpu',
          cluster: importedCluster(stack, new CfnParameter(stack, `${id}Name`).valueAsString, `${id}Cluster`),
        },
        id,
      );
    pool('A');
    expect(() => pool('B')).toThrow('would get the same logical ids');
  });

  test('an access entry on a cluster that has none', () => {
    const stack = new TestStack();
    const on = (id: string, mode: eks.AuthenticationMode | null) =>
      stack.odcrPool(
        { nodeAccessEntry: true, cluster: CLUSTERS['aws-eks, owned'](new Stack(stack.node.root, id), mode) },
        id,
      );
    expect(() => on('Old', eks.AuthenticationMode.CONFIG_MAP)).toThrow('API or API_AND_CONFIG_MAP');
    expect(warningsOf(on('Unstated', null))).toHaveProperty('authenticationMode');
  });
});

describe('the template', () => {
  test('does not change when a pool moves within its stack', () => {
    const under = (parent?: string) =>
      synthesize((stack) => {
        const scope = parent ? new Construct(stack, parent) : stack;
        stack.odcrPool(
          { ...allNeeds(stack), nodePoolName: 'gpu', readinessCheck: {} },
          parent ? 'Moved' : 'Pool',
          scope,
        );
      });
    expect(under('Parent')).toEqual(under());
  });

  test('gains 3 resources for a plain pool and at most 15 for the provider, so 150 pools fit', () => {
    const count = (pools: number) =>
      Object.keys(
        synthesize(
          (stack) => Array.from({ length: pools }, (_, index) => stack.odcrPool({}, `Pool${index}`)),
          'aws-eks, imported',
        ).Resources,
      ).length;
    expect(count(150) - count(1)).toBe(149 * 3);
    expect(count(1)).toBeLessThanOrEqual(3 + 15);
  });

  test("has both of the EFA group's rules, and no discovery tag on it or any app tag on the instances", () => {
    const stack = new TestStack({ app: EXPLICIT_STACK_TAGS });
    Tags.of(stack).add('karpenter.sh/discovery', 'prod');
    Tags.of(stack).add('build', 'build-42');
    stack.blockPool({ efa: true });
    const template = stack.template.toJSON();

    const GroupId = { 'Fn::GetAtt': [idsLike(template, /^EfaSecurityGroup/)[0], 'GroupId'] };
    stack.template.hasResourceProperties('AWS::EC2::SecurityGroupIngress', {
      GroupId,
      SourceSecurityGroupId: GroupId,
      IpProtocol: '-1',
    });
    stack.template.hasResourceProperties('AWS::EC2::SecurityGroupEgress', {
      GroupId,
      DestinationSecurityGroupId: GroupId,
      IpProtocol: '-1',
    });
    stack.template.hasResourceProperties('AWS::EC2::SecurityGroup', { Tags: [{ Key: 'build', Value: 'build-42' }] });
    expect(JSON.stringify(resourcesOf(template, MANIFEST))).not.toContain('build-42');
  });

  test('retains all that nodes need, even what a pool that is not retained shares', () => {
    const template = synthesize((stack) => {
      stack.odcrPool({ ...allNeeds(stack), removalPolicy: RemovalPolicy.RETAIN });
      stack.blockPool({ ...allNeeds(stack), efa: false });
    });
    const retained = idsLike(template, /./)
      .filter((id) => template.Resources[id].DeletionPolicy === 'Retain')
      .map((id) => id.slice(0, -8));
    expect(retained.sort()).toEqual([
      'ControllerPolicy',
      'EC2NodeClassInferenceNodeclass',
      'EfaSecurityEgressInference',
      'EfaSecurityGroupInference',
      'EfaSecurityIngressInference',
      'NodeAccessEntry',
      'NodePoolInference',
    ]);
  });

  test('tells each lookup the contract that it expects, so that an upgrade gets its new attributes', () => {
    const template = odcrTemplate({ efa: true });
    const lookups = [RESOURCE_TYPES.pool, RESOURCE_TYPES.efaLayout].flatMap((type) => resourcesOf(template, type));
    expect(lookups.map(({ Properties }) => Properties.contract)).toEqual(['4', '2']);
  });

  test('applies the class after all that nodes need, and checks readiness last', () => {
    const template = odcrTemplate((stack) => ({ ...allNeeds(stack), readinessCheck: {} }));
    const waitsFor = (pattern: RegExp) => template.Resources[idsLike(template, pattern)[0]].DependsOn;
    expect(waitsFor(/^EC2NodeClass/)).toEqual(
      expect.arrayContaining(idsLike(template, /^(ControllerPolicy|NodeAccessEntry|EfaSecurity)/)),
    );
    expect(waitsFor(/^Readiness/)).toEqual(expect.arrayContaining(idsLike(template, /^NodePool/)));
  });

  test('overwrites live objects only to adopt them', () => {
    const overwrites = (props: PoolProps) =>
      resourcesOf(odcrTemplate(props), MANIFEST).map(({ Properties }) => Properties.Overwrite);
    expect(overwrites({ adoptExisting: true, removalPolicy: RemovalPolicy.RETAIN })).toEqual([true, true]);
    expect(overwrites({})).toEqual([undefined, undefined]);
  });

  test("keeps the tag that selects a pool's own groups off its EFA group", () => {
    const templateOf = (app?: AppProps) => {
      const stack = new TestStack({ app });
      Tags.of(stack).add('role', 'nodes');
      stack.odcrPool({ efa: true, securityGroupTags: { role: 'nodes' } });
      return stack.template.toJSON();
    };

    expect(resourcesOf(templateOf(EXPLICIT_STACK_TAGS), 'AWS::EC2::SecurityGroup')[0].Properties.Tags).toBeUndefined();
    // Without that flag the tag is on the stack itself, and CloudFormation copies it to the group.
    expect(() => templateOf()).toThrow(/role.*explicitStackTags/);
  });

  test('keeps logs for a month', () => {
    expect(resourcesOf(odcrTemplate(), 'AWS::Logs::LogGroup')).toMatchObject([{ Properties: { RetentionInDays: 30 } }]);
    expect(
      resourcesOf(odcrTemplate(), 'AWS::Lambda::Function').map(
        ({ Properties }) => Properties.LoggingConfig.LogGroup.Ref,
      ),
    ).toEqual(Array(2).fill(expect.stringMatching(/^EksReservedLookupLogs/)));
  });
});

describe('access', () => {
  test('the controller may find reservations, launch into them and pass the one node role', () => {
    const statements = statementsOf(
      odcrTemplate((stack) => ({ karpenter: withController(stack) })),
      /Controller/,
    );
    expect(statements.map(({ Action }) => Action)).toEqual([
      ['ec2:DescribeCapacityReservations', 'ec2:DescribePlacementGroups'],
      ['ec2:RunInstances', 'ec2:CreateFleet'],
      'iam:PassRole',
    ]);
    expect(JSON.stringify(statements[1].Resource)).toMatch(/:\*:capacity-reservation\/\*.*:\*:placement-group\/\*/);
    expect(JSON.stringify(statements[2].Resource)).toContain(':role/Nodes');
    expect(statements[2].Condition.StringEquals['iam:PassedToService']).toContain('ec2.amazonaws.com');
  });

  test("a controller in the cluster's stack and a node role in the pool's make no cycle", () => {
    const platform = new TestStack({ cluster: 'aws-eks, owned', id: 'Platform' });
    const role = (scope: Stack, id: string) =>
      new Role(scope, id, { assumedBy: new ServicePrincipal('ec2.amazonaws.com') });
    const team = new TestStack({ scope: platform.node.root });
    team.odcrPool({
      cluster: platform.cluster,
      nodeRole: role(team, 'Nodes'),
      nodeAccessEntry: true,
      readinessCheck: {},
      karpenter: Karpenter.selfManaged({ controllerRole: role(platform, 'Controller') }),
    });
    expect(idsLike(team.template.toJSON(), /^(ControllerPolicy|NodePool|NodeAccessEntry)/)).toHaveLength(3);
    expect(
      [team.dependencies, platform.dependencies].map((stacks) => stacks.map(({ stackName }) => stackName)),
    ).toEqual([['Platform'], []]);
  });

  test("an entry that the cluster's stack could not wait for is refused", () => {
    const platform = new TestStack({ cluster: 'aws-eks-v2, owned', id: 'Platform' });
    new TestStack({ scope: platform.node.root }).blockPool({ cluster: platform.cluster, nodeAccessEntry: true });
    expect(() => platform.odcrPool({ nodeAccessEntry: true })).toThrow('Create this pool before');
  });

  test('stacks of one name in two regions give the controller a policy each', () => {
    const names = ['us-east-1', 'us-west-2'].map((region) => {
      const stack = new TestStack({ env: { region } });
      stack.odcrPool({ karpenter: withController(stack) });
      const template = stack.template.toJSON();
      return template.Resources[idsLike(template, /^ControllerPolicy/)[0]].Properties.PolicyName;
    });
    expect(names[0]).not.toBe(names[1]);
  });

  test('a readiness check in a VPC may make its network interfaces, and one outside may not', () => {
    const actions = (inVpc: boolean) =>
      actionsOf(
        odcrTemplate((stack) => ({ readinessCheck: inVpc ? { vpc: new Vpc(stack, 'Vpc') } : {} })),
        /EksReservedReadiness/,
      ).filter((action) => action.includes('NetworkInterface'));
    expect([actions(true), actions(false)]).toEqual([
      ['ec2:CreateNetworkInterface', 'ec2:DeleteNetworkInterface', 'ec2:DescribeNetworkInterfaces'],
      [],
    ]);
  });

  test('an instance profile of an unknown role is a warning, since the controller cannot be allowed to pass it', () => {
    const warningsWith = (profileIn: (stack: TestStack) => IInstanceProfile) => {
      const stack = new TestStack();
      return warningsOf(
        stack.odcrPool({ karpenter: withController(stack), nodeRole: undefined, instanceProfile: profileIn(stack) }),
      );
    };
    expect(warningsWith((stack) => InstanceProfile.fromInstanceProfileName(stack, 'Profile', 'Gpus'))).toHaveProperty(
      'passRole',
    );
    expect(warningsWith((stack) => new InstanceProfile(stack, 'Profile', { role: stack.nodeRole }))).toEqual({});
  });

  test('a readiness check in a VPC is a warning if neither it nor the cluster names a security group', () => {
    const warningsWith = (hasGroup: boolean) => {
      const stack = new TestStack();
      const securityGroups = hasGroup ? [SecurityGroup.fromSecurityGroupId(stack, 'Group', 'sg-0check')] : undefined;
      return warningsOf(stack.odcrPool({ readinessCheck: { vpc: new Vpc(stack, 'Vpc'), securityGroups } }));
    };
    expect(warningsWith(false).readinessSecurityGroup).toContain('Set readinessCheck.securityGroups.');
    expect(warningsWith(true)).not.toHaveProperty('readinessSecurityGroup');
  });

  test('the readiness check may only read', () => {
    const roles = resourcesOf(odcrTemplate({ readinessCheck: {} }), MANIFEST)
      .map(({ Properties }) => Properties.Manifest)
      .filter((manifest) => typeof manifest === 'string')
      .flatMap((manifest) => JSON.parse(manifest)[0].rules ?? []);
    expect([...new Set(roles.flatMap(({ verbs }) => verbs))]).toEqual(['list', 'get']);
  });

  test('a role gets one access entry, across stacks too', () => {
    const app = new App();
    const stacks = ['First', 'Second'].map((id) => new TestStack({ scope: app, id }));
    stacks.forEach((stack) =>
      ['A', 'B'].forEach((id) => stack.odcrPool({ nodeAccessEntry: true }, stack.stackName + id)),
    );
    expect(() => stacks[0].blockPool({ nodeAccessEntry: true, karpenter: Karpenter.eksAutoMode() })).toThrow(
      'a role each',
    );
    expect(
      stacks.map((stack) =>
        resourcesOf(Template.fromStack(stack).toJSON(), 'AWS::EKS::AccessEntry').map(
          ({ Properties }) => Properties.Type,
        ),
      ),
    ).toEqual([['EC2_LINUX'], []]);
  });

  test('on Auto Mode that entry has the type and policy that its nodes need', () => {
    const [{ Properties }] = resourcesOf(
      odcrTemplate({ nodeAccessEntry: true, karpenter: Karpenter.eksAutoMode() }),
      'AWS::EKS::AccessEntry',
    );
    expect([Properties.Type, JSON.stringify(Properties.AccessPolicies)]).toEqual([
      'EC2',
      expect.stringMatching(/AmazonEKSAutoNodePolicy.*cluster/),
    ]);
  });
});
