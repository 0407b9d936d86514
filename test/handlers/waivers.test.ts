// Each deploy-time check shows its id, and a waiver of that id alone lets the deploy through.
import { CfnParameter } from 'aws-cdk-lib';
import { InstanceType } from 'aws-cdk-lib/aws-ec2';
import { NodeAmiFamily, RequirementOperator, Reservation } from '../../lib';
import { CheckId } from '../../lib/deploy/lookup/check-records';
import { byId, odcrTemplate } from '../support/apps';
import { useAws } from '../support/aws-server';
import { deployed, requirement } from '../support/deployment';
import {
  activeBlock,
  GROUP_ARN,
  odcr,
  ODCR_ID,
  OTHER_ID,
  otherOdcr,
  placementGroupArn,
  securityGroup,
  subnet,
  unused,
} from '../support/fixtures';
import { GroupDeployment, odcrGroup } from '../support/nodegroups';

const aws = useAws();
beforeEach(() => {
  aws.reservations = [unused(odcr())];
  aws.groups[GROUP_ARN] = [ODCR_ID, OTHER_ID];
});

const both = { reservations: byId(ODCR_ID, OTHER_ID) };
const efa = { efa: true, instanceType: new InstanceType('g6e.12xlarge') };
const arm = { key: 'kubernetes.io/arch', operator: RequirementOperator.IN, values: ['arm64'] };
const only = (id: CheckId) => new RegExp(`^[^\\n]* \\[${id}\\]$`);
const withOther = (fields: object) => ({ reservations: [odcr(), otherOdcr(fields)].map(unused) });

test.each<[CheckId, world: object, props: object]>([
  ['reservation-not-found', {}, both],
  ['reservation-ended', withOther({ State: 'expired' }), both],
  ['wrong-kind', { reservations: [activeBlock({ CapacityReservationId: ODCR_ID })] }, {}],
  ['wrong-platform', withOther({ InstancePlatform: 'Windows' }), both],
  ['no-subnet-in-zone', withOther({ AvailabilityZone: 'us-east-1d' }), both],
  ['no-security-group', { securityGroups: [] }, {}],
  ['requirements-exclude-reservation', {}, { requirements: [arm] }],
  ['dedicated-tenancy', withOther({ Tenancy: 'dedicated' }), both],
  ['mixed-accelerators', withOther({ InstanceType: 'trn1.32xlarge' }), both],
  ['efa-unsupported', { reservations: [odcr({ InstanceType: 'g6e.xlarge' })] }, { efa: true }],
  ['efa-mixed-types', withOther({ InstanceType: 'p5.48xlarge' }), { ...both, efa: true }],
  ['efa-across-zones', withOther({ AvailabilityZone: 'us-east-1b' }), { ...both, efa: true }],
  [
    'efa-across-vpcs',
    {
      subnets: [subnet('a'), subnet('a', { VpcId: 'vpc-0far' })],
      securityGroups: [{ ...securityGroup('sg-0a'), VpcId: undefined }],
    },
    { efa: true },
  ],
  ['efa-mixed-placement-groups', withOther({ PlacementGroupArn: placementGroupArn() }), { ...both, efa: true }],
])('a pool can waive %s', async (id, world, props) => {
  Object.assign(aws, world);
  await expect(deployed(odcrTemplate({ ...props, waiveChecks: ['disk-unused'] }))).rejects.toThrow(only(id));
  const { nodePool } = await deployed(odcrTemplate({ ...props, waiveChecks: [id] }));
  expect(requirement(nodePool, '/zone') ?? ['us-east-1a']).toContain('us-east-1a');
});

test.each<[CheckId, world: object, props: object]>([
  ['wrong-platform', { reservations: [unused(odcr({ InstancePlatform: 'Windows' }))] }, {}],
  [
    'mixed-instance-types',
    withOther({ InstanceType: 'g6e.xlarge' }),
    { reservation: Reservation.fromGroupArn(GROUP_ARN) },
  ],
  ['wrong-instance-type', {}, { instanceType: new InstanceType('g6e.xlarge') }],
  ['efa-cards-mismatch', {}, { ...efa, efaNetworkCards: [0, 1] }],
  ['size-above-reservation', {}, { maxSize: 11, desiredSize: 10 }],
])('a new group can waive %s', async (id, world, props) => {
  Object.assign(aws, world);
  await expect(GroupDeployment.of(aws, odcrGroup(props))).rejects.toThrow(only(id));
  expect((await GroupDeployment.of(aws, odcrGroup({ ...props, waiveChecks: [id] }))).sizes[1]).toBeGreaterThan(0);
});

test.each<[CheckId, props: object]>([
  ['reservation-still-active', { reservation: Reservation.fromId(OTHER_ID) }],
  ['no-room-for-replacement', { amiFamily: NodeAmiFamily.BOTTLEROCKET }],
])('a change to a group can waive %s', async (id, props) => {
  aws.reservations.push(unused(otherOdcr()));
  const deployment = await GroupDeployment.of(aws, odcrGroup());
  const before = deployment.live;
  aws.reservations[0] = odcr();
  await expect(deployment.deploy(odcrGroup(props))).rejects.toThrow(only(id));
  await deployment.deploy(odcrGroup({ ...props, waiveChecks: [id] }));
  expect(deployment.live).not.toBe(before);
});

test('no waiver makes a pool out of no reservation at all', async () => {
  aws.reservations = [];
  await expect(deployed(odcrTemplate({ waiveChecks: ['reservation-not-found'] }))).rejects.toThrow(
    only('reservation-not-found'),
  );
});

test('an unknown id that comes from a parameter fails the deploy', async () => {
  const template = odcrTemplate((stack) => ({ waiveChecks: [new CfnParameter(stack, 'Id').valueAsString] }));
  await expect(deployed(template, { Id: 'typo' })).rejects.toThrow(/"typo" is not valid.* \[invalid-value\]$/);
});

test('an EFA pool that has waived no-subnet-in-zone still needs some subnet, for the VPC of its security group', async () => {
  aws.subnets = [];
  const template = odcrTemplate({ efa: true, waiveChecks: ['no-subnet-in-zone'] });
  await expect(deployed(template)).rejects.toThrow(only('no-subnet'));
});
