// On every version of the CRDs: either we refuse a pool, or the API server accepts it under strict validation.
import { Duration } from 'aws-cdk-lib';
import * as fc from 'fast-check';
import { ApiServer, useApiServer } from './support/api-server';
import { arbitraryProps } from './support/arbitrary-props';
import { installAutoModeCrd } from './support/auto-mode';
import { karpenterVersions } from './support/prerequisites';
import {
  ConsolidationPolicy,
  DisruptionReason,
  InstanceMatchCriteria,
  Karpenter,
  NodeAmi,
  NodeAmiFamily,
  RequirementOperator,
  Reservation,
  WarmNodes,
} from '../../lib';
import { blockTemplate, odcrTemplate, PoolProps } from '../support/apps';
import { useAws } from '../support/aws-server';
import { deployed } from '../support/deployment';
import { ACCOUNT, GROUP_ARN, odcr, ODCR_ID, placementGroupArn, scheduledBlock, tagged } from '../support/fixtures';
import { image } from '../support/images';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 150);
const SEED = Number(process.env.PROPERTY_SEED ?? 20261225);

const aws = useAws();
beforeEach(() => {
  aws.reservations = [
    odcr({
      Tags: tagged({ team: 'ml' }),
      PlacementGroupArn: placementGroupArn(),
    }),
    scheduledBlock(),
  ];
  aws.groups[GROUP_ARN] = [ODCR_ID];
  aws.images.all = [image('ami-0a', { gibibytes: 4 })];
  aws.images.parameters = { '/a': 'ami-0a', '/ami': 'ami-0a' };
});

const having = (key: string, operator: RequirementOperator, ...values: string[]): PoolProps => ({
  requirements: [{ key, operator, values }],
});

/** A feature, the minor version that it needs, and a pool that uses it. */
const FEATURES: [string, number, PoolProps, typeof odcrTemplate?][] = [
  ['a plain ODCR', 3, {}],
  [
    'tags and a group',
    3,
    { reservations: [Reservation.fromTags({ team: '*' }, { ownerId: ACCOUNT }), Reservation.fromGroupArn(GROUP_ARN)] },
  ],
  ['fallback', 3, { fallback: { maxNodes: 3 }, maxNodes: 2 }],
  ['EFA in a placement group', 3, { efa: true }],
  ['Bottlerocket', 3, { ami: NodeAmi.bottlerocket('v1.50.0') }],
  ['a scheduled budget', 3, { budgets: [{ nodes: '0', schedule: '@daily', duration: Duration.minutes(90) }] }],
  ['an AMI from SSM', 4, { ami: NodeAmi.fromSsmParameter('/ami', NodeAmiFamily.AL2023) }],
  ['a block', 6, {}, blockTemplate],
  ['a block with EFA', 6, { efa: true }, blockTemplate],
  ['the reservation type', 6, having('karpenter.k8s.aws/capacity-reservation-type', RequirementOperator.IN, 'default')],
  [
    'match criteria',
    8,
    { reservations: [Reservation.fromTags({ team: 'ml' }, { instanceMatchCriteria: InstanceMatchCriteria.TARGETED })] },
  ],
  ['warmNodes', 3, { warmNodes: WarmNodes.all() }],

  ['Gte', 9, having('karpenter.k8s.aws/instance-cpu', RequirementOperator.GTE, '48')],
  ['a label in kubernetes.io', 9, { labels: { 'app.kubernetes.io/name': 'a' } }],

  ['warmNodes with EFA', 11, { warmNodes: WarmNodes.upTo(2), efa: true }],
  ['Balanced', 14, { consolidationPolicy: ConsolidationPolicy.BALANCED }],
  ['a budget for repairs', 15, { budgets: [{ nodes: '1', reasons: [DisruptionReason.UNHEALTHY] }] }],
];

async function objections(server: ApiServer, template: object): Promise<string[]> {
  const { objects } = await deployed(template);
  expect(objects.length).toBeGreaterThanOrEqual(2);
  return (await Promise.all(objects.map((object) => server.objection(object)))).flatMap((objection) => objection ?? []);
}

async function holdsForAnyProps(server: ApiServer, karpenter: Karpenter) {
  let accepted = 0;
  await fc.assert(
    fc.asyncProperty(arbitraryProps, async (props) => {
      try {
        expect(await objections(server, odcrTemplate({ ...props, karpenter }))).toEqual([]);
        accepted++;
      } catch (error) {
        if ((error as Error).name !== 'Mistake') throw error;
      }
    }),
    { seed: SEED, numRuns: RUNS, endOnFailure: true },
  );
  // Refusing everything would hold too.
  expect(accepted).toBeGreaterThan(RUNS / 4);
}

describe.each(karpenterVersions())('Karpenter %s', (version) => {
  const server = useApiServer(version);
  const minor = Number(version.split('.')[1]);
  // Synth refuses some patch releases, whose CRDs are those of their minor version all the same.
  const karpenter = Karpenter.selfManaged({ version: `1.${minor}` });

  test.each(FEATURES.map(([name, first, props, templateOf = odcrTemplate]) => ({ name, first, props, templateOf })))(
    '$name works from 1.$first',
    async ({ first, props, templateOf }) => {
      if (minor < first) expect(() => templateOf({ ...props, karpenter })).toThrow(`1.${first}`);
      else expect(await objections(server, templateOf({ ...props, karpenter }))).toEqual([]);
    },
  );

  test('stores `rootVolume: null` as no field at all, so that an upgrade changes nothing that is hashed', async () => {
    const [nodeClass] = (await deployed(odcrTemplate())).objects;
    nodeClass.spec.blockDeviceMappings[0].rootVolume = null;
    await server.create(nodeClass);
    const [stored] = await server.list(nodeClass.apiVersion, nodeClass.kind);
    await server.remove(nodeClass);
    expect(Object.keys(stored.spec.blockDeviceMappings[0]).sort()).toEqual(['deviceName', 'ebs']);
  });

  test('accepts the default output, and the check can fail', async () => {
    expect(await objections(server, blockTemplate())).toEqual([]);
    expect(await objections(server, odcrTemplate({ nodeClassOverrides: { spec: { typo: 1 } } }))).toEqual([
      expect.stringContaining('typo'),
    ]);
  });

  test('accepts whatever props we accept', () => holdsForAnyProps(server, karpenter), 900_000);
});

describe('Auto Mode, as far as its public schema goes', () => {
  const karpenter = Karpenter.eksAutoMode();
  const server = useApiServer();
  beforeAll(() => installAutoModeCrd(server));

  test('accepts a warm block with EFA', async () => {
    expect(
      await objections(
        server,
        blockTemplate({ karpenter, efa: true, warmNodes: WarmNodes.all(), instanceTags: { a: 'b' } }),
      ),
    ).toEqual([]);
  });

  test('accepts whatever props we accept', () => holdsForAnyProps(server, karpenter), 900_000);
});
