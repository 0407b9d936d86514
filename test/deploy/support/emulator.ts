// MiniStack, an independent emulator of AWS, with IAM enforced. It runs CloudFormation, Lambda and the rest of a deploy.
import { ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:https';
import * as path from 'node:path';
import { text } from 'node:stream/consumers';
import { EMULATOR_PYTHON } from '../../../scripts/install-emulator';
import { OFFLINE_ENV } from '../../../scripts/offline';
import { ApiServer } from '../../e2e/support/api-server';
import { reservePort } from '../../e2e/support/ports';
import { run } from '../../support/cli';
import { ACCOUNT, REGION } from '../../support/fixtures';

const CALL = `import boto3, json, sys
service, operation, arguments = sys.argv[1:]
reply = getattr(boto3.client(service), operation)(**json.loads(arguments))
print(json.dumps(reply, default=lambda value: value.read().decode() if hasattr(value, 'read') else str(value)))`;

export class Emulator {
  public url = '';
  private process?: ChildProcess;

  /** It borrows the API server's folder and certificate. */
  constructor(private readonly server: ApiServer) {}

  /** What makes a client call the emulator as the account's root user. */
  public get env(): Record<string, string> {
    const certificate = `${this.server.directory}/apiserver.crt`;
    return {
      AWS_ENDPOINT_URL: this.url,
      AWS_ACCESS_KEY_ID: 'test',
      AWS_SECRET_ACCESS_KEY: 'test',
      AWS_DEFAULT_REGION: REGION,
      AWS_CA_BUNDLE: certificate,
      NODE_EXTRA_CA_CERTS: certificate,
    };
  }

  /** The functions that it runs inherit `functionEnv`. */
  public async start(functionEnv: Record<string, string>): Promise<void> {
    if (!existsSync(EMULATOR_PYTHON)) throw new Error('MiniStack is not installed. Run `npm run test:integration`.');
    const { directory } = this.server;
    const port = await reservePort();
    this.url = `https://127.0.0.1:${port}`;
    mkdirSync(this.accessEntryFolder);
    const log = openSync(`${directory}/ministack.log`, 'a');
    const env = {
      ...OFFLINE_ENV,
      ...this.env,
      ...functionEnv,
      HOME: directory,
      TMPDIR: directory,
      GATEWAY_PORT: String(port),
      BIND_HOST: '127.0.0.1',
      MINISTACK_HOST: '127.0.0.1',
      MINISTACK_ACCOUNT_ID: ACCOUNT,
      LAMBDA_EXECUTOR: 'local',
      AUTH: 'true',
      SFTP_ENABLED: '0',
      IOT_MTLS_ENABLED: '0',
      DOCKER_HOST: `unix://${directory}/no-docker.sock`,
      USE_SSL: '1',
      MINISTACK_SSL_CERT: `${directory}/apiserver.crt`,
      MINISTACK_SSL_KEY: `${directory}/apiserver.key`,
      ACCESS_ENTRIES: this.accessEntryFolder,
    };
    // In a process group of its own, so that its functions stop with it.
    this.process = spawn(EMULATOR_PYTHON, ['-B', path.join(__dirname, 'launcher.py')], {
      env,
      cwd: directory,
      stdio: ['ignore', log, log],
      detached: true,
    });
    await this.server.until('the emulator is up', async () => (await this.send('/_ministack/health')).status === 200);
  }

  public async stop(): Promise<void> {
    if (this.process?.exitCode !== null) return;
    process.kill(-this.process.pid!, 'SIGKILL');
    await once(this.process, 'exit');
  }

  /** Calls an operation of any service, by boto3's names. */
  public async call(service: string, operation: string, input: object = {}): Promise<any> {
    return (
      await run(EMULATOR_PYTHON, ['-c', CALL, service, operation, JSON.stringify(input)], { env: this.env })
    ).json();
  }

  /** Sends a request as it is, so that its signature still holds. */
  public async send(url: string, { method = 'GET', headers = {}, body = '' } = {}) {
    const options = { method, headers, ca: this.server.tls.cert, checkServerIdentity: () => undefined, servername: '' };
    const [response] = await once(request(this.url + url, options).end(body), 'response');
    return { status: response.statusCode as number, headers: response.headers, body: await text(response) };
  }

  /** The properties of each `AWS::EKS::AccessEntry` that a stack has now. */
  public get accessEntries(): any[] {
    const folder = this.accessEntryFolder;
    return readdirSync(folder).map((name) => JSON.parse(readFileSync(`${folder}/${name}`, 'utf8')));
  }

  private get accessEntryFolder(): string {
    return `${this.server.directory}/access-entries`;
  }
}
