// A cluster and an account in memory, to which whole apps are deployed, and against which `diff` and `import` run.
import { readFileSync } from 'node:fs';
import { App } from 'aws-cdk-lib';
import { CloudAssembly } from 'aws-cdk-lib/cx-api';
import { adoptedIn } from './adopted';
import { TestStack } from './apps';
import { AwsServer, useAws } from './aws-server';
import { CloudFormation, MANIFEST, Provider } from './cloudformation';
import { nodeClaim } from './karpenter-objects';
import { KubernetesApi, useKubernetesApi } from './kubernetes-api';
import { nativeResources } from './native-resources';
import { readAssemblies } from '../../lib/cli/assembly';
import { diffCluster, readCluster } from '../../lib/cli/cluster-diff';
import { openSession, poolSources } from '../../lib/cli/session';
import { RESOURCE_TYPES } from '../../lib/deploy/lookup/contract';
import { diffAssemblies } from '../../lib/plan/diff/against';
import { PoolDiff } from '../../lib/plan/diff/report';
import { adopt } from '../../lib/plan/import/adopt';
import { moduleOf } from '../../lib/plan/import/module';

// Jest cannot load the decoder, which is an ES module. The files that CDK writes are all UTF-8.
jest.mock('../../lib/clients/text-file', () => ({
  readText: (file: string) => jest.requireActual('node:fs').readFileSync(file, 'utf8'),
}));

// The proxy's agent reads a stack trace several times for each request, and Jest is slow to make one. Loopback needs no proxy.
jest.mock('../../lib/clients/proxy', () => ({ proxyAgent: undefined }));

const keyOf = ({ kind, metadata }: any) => `${kind}/${metadata.namespace}/${metadata.name}`;

/** What CDK's kubectl handler does, on objects that nobody else edits. test/e2e has the real one. */
export function kubectl(api: KubernetesApi): Provider {
  return async ({ RequestType, ResourceProperties: { Manifest, Overwrite } }) => {
    for (const object of JSON.parse(Manifest)) {
      const others = api.objects.filter((other) => keyOf(other) !== keyOf(object));
      if (RequestType === 'Create' && Overwrite !== 'true' && others.length < api.objects.length) {
        throw new Error('AlreadyExists');
      }
      const stored = JSON.parse(JSON.stringify(object), (_, value) => value ?? undefined);
      stored.metadata.annotations = {
        ...stored.metadata.annotations,
        'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(object),
      };
      api.objects = RequestType === 'Delete' ? others : [...others, stored];
      // Deleting a CRD deletes every object of its kind.
      if (RequestType === 'Delete' && object.kind === 'CustomResourceDefinition') {
        api.objects = others.filter(({ kind }) => kind !== object.spec.names.kind);
      }
    }
  };
}

export type Build = (stack: TestStack, app: App) => unknown;

export class Rehearsal {
  constructor(
    public readonly aws: AwsServer,
    public readonly api: KubernetesApi,
  ) {}

  public synth(build: Build, props: ConstructorParameters<typeof TestStack>[0] = {}): CloudAssembly {
    const app = new App({ treeMetadata: false, context: { 'aws:cdk:disable-asset-staging': true } });
    build(new TestStack({ scope: app, ...props }), app);
    return app.synth();
  }

  /** The stack of this name, which is empty until something is deployed to it. */
  public stack(name: string): CloudFormation {
    return (this.aws.stacks[name] ??= new CloudFormation({
      ...nativeResources(this.aws),
      [MANIFEST]: kubectl(this.api),
      [RESOURCE_TYPES.readiness]: async () => undefined,
    }));
  }

  public async deploy({ stacks, directory }: CloudAssembly): Promise<void> {
    for (const { stackName, template, id } of stacks) {
      const stack = this.stack(stackName);
      const read = (file: string) => JSON.parse(readFileSync(`${directory}/${file}`, 'utf8'));
      for (const [hash, { source }] of Object.entries<any>(read(`${id}.assets.json`).files)) {
        if (source.path.endsWith('.nested.template.json')) stack.assets.set(hash, read(source.path));
      }
      await stack.deploy({ Resources: {}, ...template });
    }
  }

  public ofKind(pattern: RegExp): any[] {
    return this.api.objects.filter(({ kind }) => pattern.test(kind));
  }

  /** Adds a node of this pool. */
  public launch(pool: string, { labels = {}, ...fields }: any = {}): any {
    const claim = nodeClaim({ name: `${pool}-${this.ofKind(/NodeClaim/).length}`, pool, ...fields });
    Object.assign(claim.metadata.labels, { 'topology.kubernetes.io/zone': 'us-east-1a' }, labels);
    this.api.objects.push(claim);
    return claim;
  }

  public async diff({ directory }: CloudAssembly, parameters = {}): Promise<PoolDiff[]> {
    return (await diffCluster(await this.session(), readAssemblies([directory])[0], parameters)).pools;
  }

  public diffAgainst(before: CloudAssembly, after: CloudAssembly): Promise<PoolDiff[]> {
    const [old, next] = readAssemblies([before.directory, after.directory]);
    return diffAssemblies(old, next, {});
  }

  /** The module that `import` prints, before it is formatted. */
  public async import(name: string): Promise<string> {
    const session = await this.session();
    const cluster = await readCluster(session);
    const view = cluster.views.find((each) => each.name === name)!;
    const karpenter = view.isAutoMode
      ? ({ flavour: 'auto-mode' } as const)
      : ({ flavour: 'self-managed', version: '1.14' } as const);
    return moduleOf(
      await adopt(view, cluster, { karpenter, clusterName: 'prod' }, poolSources(session.aws)),
      (text) => [JSON.stringify(text)],
    );
  }

  public async adopt(source: string): Promise<void> {
    await this.deploy(this.synth((stack) => adoptedIn(stack, source), { id: 'Adopting' }));
  }

  /** An empty cluster and account. */
  public reset(): void {
    const { endpoint, certificateAuthority } = this.aws.cluster;
    this.aws.reset();
    Object.assign(this.aws.cluster, { endpoint, certificateAuthority });
    this.api.reset();
    this.api.groups.push('eks.amazonaws.com');
  }

  private session() {
    return openSession({ cluster: 'prod', output: 'json' });
  }
}

export function useRehearsal(): Rehearsal {
  const aws = useAws();
  const rehearsal = new Rehearsal(aws, useKubernetesApi(aws));
  beforeEach(() => rehearsal.reset());
  return rehearsal;
}

/** Such as `gpu update drift 1`. */
export const summaryOf = (diffs: PoolDiff[]) =>
  diffs.map(({ name, action, effect, nodes }) => `${name} ${action} ${effect} ${nodes}`);
