// An AWS account that the real CDK CLI deploys to: the emulator, our own EC2 and EKS, and a cluster with Karpenter.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, IncomingMessage, Server, ServerResponse } from 'node:http';
import { AddressInfo } from 'node:net';
import * as path from 'node:path';
import { text } from 'node:stream/consumers';
import { Emulator } from './emulator';
import { CONTROLLER_VERSIONS } from '../../../scripts/install-controllers';
import { Bed } from '../../controller/support/bed';
import { chartDaemonSet } from '../../controller/support/helm';
import { EksEndpoint } from '../../e2e/support/eks-endpoint';
import { binary } from '../../e2e/support/prerequisites';
import { CLI, run } from '../../support/cli';
import { serving } from '../../support/serving';

const ROOT = path.resolve(__dirname, '../../..');

/** EKS's authenticator sends a token to STS, and lets the caller in by its access entry. */
class EntryEndpoint extends EksEndpoint {
  constructor(
    bed: Bed,
    private readonly emulator: Emulator,
  ) {
    super(bed.server, bed.aws);
  }

  protected async groupsOf(token: URL): Promise<string[] | undefined> {
    const headers = { 'host': token.host, 'x-k8s-aws-id': 'prod' };
    const { body } = await this.emulator.send(token.pathname + token.search, { headers });
    const [, kind, name] = /<Arn>[^<]*:(root|assumed-role|user)\/?([^/<]*)/.exec(body) ?? [];
    // The cluster's administrators have entries that are in no stack.
    if (kind === 'root' || kind === 'user') return ['system:masters'];
    return this.emulator.accessEntries.find(({ PrincipalArn }) => PrincipalArn.endsWith(`/${name}`))?.KubernetesGroups;
  }
}

export class Account {
  public readonly bed = new Bed(CONTROLLER_VERSIONS[0]);
  public readonly emulator = new Emulator(this.bed.server);
  private readonly endpoint = new EntryEndpoint(this.bed, this.emulator);
  private gateway?: Server;
  private gatewayEnv: Record<string, string> = {};

  public async start(): Promise<void> {
    const { bed, emulator, endpoint } = this;
    await bed.start();
    await endpoint.start();
    endpoint.reset();
    this.gateway = createServer(serving((request, response) => this.serve(request, response)));
    await once(this.gateway.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(this.gateway.address() as AddressInfo).port}`;
    this.gatewayEnv = { AWS_ENDPOINT_URL_EC2: url, AWS_ENDPOINT_URL_EKS: url, AWS_ENDPOINT_URL_SSM: url };
    await emulator.start({ ...this.gatewayEnv, ...this.kubectlLayer(url) });

    const trust = { Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' };
    const AssumeRolePolicyDocument = JSON.stringify({ Version: '2012-10-17', Statement: [trust] });
    for (const RoleName of ['ClusterAdmin', 'OnCall', 'KarpenterNodeRole-prod', 'prod-karpenter']) {
      await emulator.call('iam', 'create_role', { RoleName, AssumeRolePolicyDocument });
    }
  }

  public async stop(): Promise<void> {
    await this.emulator.stop();
    this.gateway?.close().closeAllConnections();
    this.endpoint.stop();
    await this.bed.stop();
  }

  /** A user's folder with this app in it, which imports the library from this checkout. */
  public app(source: string): AppFolder {
    const folder = mkdtempSync(`${this.bed.server.directory}/app-`);
    symlinkSync(`${ROOT}/node_modules`, `${folder}/node_modules`);
    const paths = { 'cdk-eks-reserved-capacity': [`${ROOT}/lib/index.ts`] };
    writeFileSync(`${folder}/tsconfig.json`, JSON.stringify({ compilerOptions: { paths } }));
    writeFileSync(`${folder}/cdk.json`, JSON.stringify({ app: 'node_modules/.bin/tsx app.ts' }));
    return new AppFolder(folder, { ...this.emulator.env, ...this.gatewayEnv, HOME: folder }).write(source);
  }

  /** The emulator mounts no layers, so CDK's handler finds its three programs on PATH. Only kubectl is real. */
  private kubectlLayer(gateway: string): Record<string, string> {
    const { directory, kubeconfig } = this.bed.server;
    const folder = mkdtempSync(`${directory}/layer-`);
    const program = (name: string, code: string) => writeFileSync(`${folder}/${name}`, code, { mode: 0o755 });
    program('aws', `#!/bin/sh\ncp '${kubeconfig}' "$TEST_OUTDIR/kubeconfig"\n`);
    program(
      'helm',
      `#!${process.execPath}\nfetch('${gateway}/helm', { method: 'POST', body: JSON.stringify(process.argv.slice(2)) }).then(({ ok }) => process.exit(Number(!ok)));`,
    );
    symlinkSync(binary('kubectl'), `${folder}/kubectl`);
    symlinkSync(process.execPath, `${folder}/node`);
    return { PATH: `${folder}:/usr/bin:/bin`, TEST_OUTDIR: folder };
  }

  /** The emulator has no reservations and no releases of AMIs, so our stand-ins answer once its IAM has allowed the call. */
  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '', method, headers } = request;
    const body = await text(request);
    if (url === '/helm') {
      await this.helm(JSON.parse(body));
      return void response.end();
    }
    const verdict = await this.emulator.send(url, { method, headers, body });
    const isDenied = verdict.status === 401 || verdict.status === 403 || /AccessDenied/.test(String(verdict.body));
    const isOwnParameter = /^AmazonSSM/.test(String(headers['x-amz-target'])) && !body.includes('/aws/service/');
    const reply = isDenied || isOwnParameter ? verdict : this.bed.aws.respond(request, body);
    response.writeHead(reply.status, reply.headers).end(reply.body);
  }

  private async helm([command, release, chart, ...flags]: string[]): Promise<void> {
    const { server } = this.bed;
    await server.send('DELETE', `/apis/apps/v1/namespaces/kube-system/daemonsets/${release}`);
    if (command === 'uninstall') return;
    const values = JSON.parse(readFileSync(flags[flags.indexOf('--values') + 1], 'utf8'));
    await server.create(chartDaemonSet(release, chart, values));
  }
}

export class AppFolder {
  constructor(
    public readonly folder: string,
    public readonly env: Record<string, string>,
  ) {}

  public write(source: string): this {
    writeFileSync(`${this.folder}/app.ts`, source);
    return this;
  }

  /**
   * Runs the real CDK CLI as a CI job does. `output` is that job's log. The CLI writes progress to stdout and warnings
   * to stderr there, so both go into one pipe, which keeps their order.
   */
  public async cdk(...args: string[]) {
    const command = [`${ROOT}/node_modules/.bin/cdk`, ...args, '--no-notices', '--no-color'];
    const options = { cwd: this.folder, env: { ...this.env, CI: 'true' } };
    const { code, stdout } = await run('sh', ['-c', 'exec "$@" 2>&1', 'sh', ...command], options);
    return { code, output: stdout };
  }

  /** The same for a command that must succeed. */
  public async mustRun(...args: string[]): Promise<string> {
    const { code, output } = await this.cdk(...args);
    if (code !== 0) throw new Error(`cdk ${args.join(' ')} exited with ${code}:\n${output.slice(-6000)}`);
    return output;
  }

  public eksReserved(...args: string[]) {
    return run(process.execPath, [CLI, ...args], { cwd: this.folder, env: this.env });
  }
}
