// `diff` must fail for every change around a pool that costs a node, and for no change that has nothing to do with one.
import fc from 'fast-check';
import { MANIFEST } from '../support/cloudformation';
import { useNoPauses } from '../support/handlers';
import { NodeModel } from '../support/node-model';
import { draws, RUNS } from '../support/random-apps';
import { summaryOf, useRehearsal } from '../support/rehearsal';
import { RELATED, STYLES, Templates, unrelatedResources, WiderApp } from '../support/wider-app';

const rehearsal = useRehearsal();
const { aws } = rehearsal;
useNoPauses();

let apps: WiderApp[];
beforeAll(() => void (apps = STYLES.map((style) => new WiderApp(rehearsal, style))));
afterAll(() => apps.forEach((app) => app.remove()));

const passes = (diffs: { effect: string }[]) => diffs.every(({ effect }) => effect === 'none');
const poolIn = ({ Gpu }: Templates) => Object.keys(Gpu.Resources).find((id) => id.startsWith('NodePool'))!;
const relabel = (templates: Templates) =>
  (templates.Gpu = JSON.parse(JSON.stringify(templates.Gpu).replace('first', 'second')));
const onlyIf = (template: any, id: string, parameter: object) => {
  template.Parameters.Wanted = parameter;
  template.Conditions = { ...template.Conditions, IsWanted: { 'Fn::Equals': [{ Ref: 'Wanted' }, 'yes'] } };
  template.Resources[id].Condition = 'IsWanted';
};

interface Deploy {
  templates: Templates;
  parameters: Record<string, string>;
  /** A resource that no other refers to. */
  leaf: string;
}
const set =
  (id: string, properties: object) =>
  ({ templates }: Deploy) =>
    Object.assign(templates.Base.Resources[id]?.Properties ?? {}, properties);
const statement = (Effect: string, ...Action: string[]) => ({ Effect, Action, Resource: '*' });

const HARMLESS: Record<string, (deploy: Deploy) => unknown> = {
  'the role gains a policy': set('Role', { ManagedPolicyArns: ['ssm', 'worker', 'cni'] }),
  'the role gets a description': set('Role', { Description: 'Café' }),
  'the policy allows more': set('Policy', {
    PolicyDocument: { Statement: [statement('Allow', 'ecr:BatchGetImage', 'eks:DescribeCluster', 's3:GetObject')] },
  }),
  'the group gets a tag': set('Group', { Tags: [{ Key: 'owner', Value: 'ml' }] }),
  'the reservation grows': set('Reservation', { InstanceCount: 12 }),
  'the group gains a rule': ({ templates }) =>
    (templates.Base.Resources.Ssh = {
      Type: 'AWS::EC2::SecurityGroupIngress',
      Properties: { GroupId: { Ref: 'Group' }, IpProtocol: 'tcp' },
    }),
};

const RISKY: Record<string, (deploy: Deploy) => unknown> = {
  'a resource is deleted': ({ templates, leaf }) => delete templates.Base.Resources[leaf],
  'a resource gets another id': ({ templates: { Base }, leaf }) => {
    if (!Base.Resources[leaf]) return;
    Base.Resources[`New${leaf}`] = {
      ...Base.Resources[leaf],
      ...(leaf === 'Crd' && { Properties: { ...Base.Resources.Crd.Properties, Overwrite: true } }),
    };
    delete Base.Resources[leaf];
  },
  'the role loses a policy': set('Role', { ManagedPolicyArns: ['worker'] }),
  'the role is renamed': set('Role', { RoleName: 'Renamed' }),
  'the policy allows less': set('Policy', { PolicyDocument: { Statement: [statement('Allow', 'ecr:BatchGetImage')] } }),
  'a new policy denies': ({ templates }) =>
    (templates.Base.Resources.Ban = {
      Type: 'AWS::IAM::Policy',
      Properties: { Roles: ['Nodes'], PolicyDocument: { Statement: [statement('Deny', 'ecr:BatchGetImage')] } },
    }),
  'the entry gets another type': set('Entry', { Type: 'STANDARD' }),
  'the group is replaced': set('Group', { GroupDescription: 'other' }),
  'the rule is narrowed': set('Rule', { IpProtocol: 'tcp' }),
  'the reservation shrinks': set('Reservation', { InstanceCount: 1 }),
  'the reservation is replaced': set('Reservation', { InstanceType: 'g6e.xlarge' }),
  'the queue is renamed': set('Interruptions', { QueueName: 'other' }),
  'the controller is stopped': set('Karpenter', { Values: '{"replicas":0}' }),
  "a chart's pool changes": set('Pools', { Values: '{"team":"b"}' }),
  'a parameter is given': ({ parameters }) => (parameters.Team = 'ads'),
  'a parameter is read from SSM': ({ templates }) =>
    (templates.Gpu.Parameters.Team = { Type: 'AWS::SSM::Parameter::Value<String>', Default: '/switch' }),
  'a condition is false by default': ({ templates, leaf }) =>
    templates.Base.Resources[leaf] && onlyIf(templates.Base, leaf, { Type: 'String', Default: 'no' }),
  'a condition reads SSM': ({ templates }) =>
    onlyIf(templates.Gpu, poolIn(templates), { Type: 'AWS::SSM::Parameter::Value<String>', Default: '/switch' }),
  'a macro is added': ({ templates, leaf }) =>
    Object.assign(templates.Base, { Transform: 'Drop', Metadata: { Drop: leaf } }),
  'the pool changes': ({ templates }) => relabel(templates),
  'the pool is applied again': ({ templates }) =>
    (templates.Gpu.Resources[poolIn(templates)].Properties.SkipValidation = true),
};

/** What may have happened since the last deploy. */
const EVENTS: Record<string, (deploy: Deploy) => unknown> = {
  'nothing': () => undefined,
  'SSM may not be read': () => undefined,
  'an update has failed halfway': ({ templates }) => {
    aws.stackStatus = 'UPDATE_FAILED';
    rehearsal.stack('Gpu').original = relabel(templates);
  },
  'the pool was edited by hand': () =>
    (rehearsal.ofKind(/NodePool/).find(({ metadata }) => metadata.name === 'gpu').spec.template.metadata.labels.tier =
      'by-hand'),
};

const EDITS = { ...HARMLESS, ...RISKY };
const cases = fc.record({
  style: fc.nat(STYLES.length - 1),
  edits: fc.uniqueArray(fc.constantFrom(...Object.keys(EDITS)), { minLength: 1, maxLength: 2 }),
  leaf: fc.constantFrom(...Object.keys(RELATED).filter((id) => !['Role', 'Group', 'Reservation'].includes(id))),
  event: fc.constantFrom('nothing', 'nothing', 'nothing', ...Object.keys(EVENTS)),
});

test(
  `over ${RUNS} changes to the app around a pool, diff passes none that costs a node`,
  async () => {
    const counts = { cases: 0, costly: 0, harmless: 0 };
    const faults: string[] = [];
    for (const drawn of draws(cases)) {
      if (counts.cases++ === RUNS || faults.length >= 5) break;
      const { style, edits, leaf, event } = drawn;
      const app = apps[style];
      rehearsal.reset();
      aws.images.parameters['/switch'] = 'no';
      await app.deploy(app.templates());
      const next = { templates: app.templates(), parameters: {}, leaf };
      EVENTS[event](next);
      const model = new NodeModel(rehearsal);
      expect(app.loss() ?? model.loss()).toBeUndefined();
      edits.forEach((edit) => EDITS[edit](next));

      if (event === 'SSM may not be read') aws.deny(/^ssm:/);
      const diffs = await app.diff(next.templates, next.parameters);
      aws.refuse = () => undefined;
      const failure = await app.deploy(next.templates, next.parameters).then(() => undefined, String);
      const loss = app.loss() ?? model.loss();
      const isHarmless = event === 'nothing' && edits.every((edit) => edit in HARMLESS);
      if (loss && passes(diffs)) faults.push(`diff passed, though ${loss}: ${JSON.stringify({ drawn, failure })}`);
      if (isHarmless && (loss || !passes(diffs))) {
        faults.push(`a harmless change failed: ${JSON.stringify({ drawn, loss, diffs })}`);
      }
      counts.costly += Number(Boolean(loss));
      counts.harmless += Number(isHarmless);
    }
    console.info(counts);
    expect(faults).toEqual([]);
    expect(counts.costly).toBeGreaterThan(RUNS / 2);
  },
  60_000 + RUNS * 3000,
);

const UNRELATED_EDITS: Record<string, (resources: any, id: string) => unknown> = {
  delete: (resources, id) => delete resources[id],
  rename: (resources, id) => (resources[`New${id}`] = resources[id]) && delete resources[id],
  tag: (resources, id) => (resources[id].Properties.Tags = [{ Key: 'owner', Value: 'web' }]),
  change: (resources, id) => {
    const { Type, Properties } = resources[id];
    const key = Object.keys(Properties).at(-1)!;
    Properties[key] = Type === MANIFEST ? Properties[key].replace(/"(value|web)"/g, '"other"') : 'other';
  },
};

test(
  `over ${RUNS} changes to 200 unrelated resources, diff fails none`,
  async () => {
    const withOthers = (app: WiderApp) => {
      const templates = app.templates();
      Object.assign(templates.Base.Resources, Object.fromEntries(unrelatedResources()));
      return templates;
    };
    const stream = draws(
      fc.uniqueArray(fc.tuple(fc.nat(199), fc.constantFrom(...Object.keys(UNRELATED_EDITS))), {
        minLength: 1,
        maxLength: 5,
        selector: ([index]) => index,
      }),
    );
    for (const app of apps) {
      rehearsal.reset();
      await app.deploy(withOthers(app));
      new NodeModel(rehearsal);
      for (let run = 0; run < RUNS / apps.length; run++) {
        const [templates, edits] = [withOthers(app), stream.next().value as [number, string][]];
        edits.forEach(([index, edit]) => UNRELATED_EDITS[edit](templates.Base.Resources, `Other${index}`));
        expect([edits, summaryOf(await app.diff(templates))]).toEqual([edits, ['gpu none none 0']]);
      }
    }
  },
  60_000 + RUNS * 3000,
);
