import { ChildProcess, execFileSync, spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { reservePorts } from './ports';
import { binary, crdDirectory, karpenterVersions } from './prerequisites';

const PLURALS: Record<string, string> = {
  PriorityClass: 'priorityclasses',
  EC2NodeClass: 'ec2nodeclasses',
  NodeClass: 'nodeclasses',
  ValidatingAdmissionPolicy: 'validatingadmissionpolicies',
  Topology: 'topologies',
};
/** The API server answers a read with this while it fills its cache of a kind, as it does after a CRD is installed. */
const NOT_READY = 429;
/** It answers a watch with this if its cache begins after the version that was asked for. */
const TOO_OLD = 410;
/** At its default of 100, Go's garbage collector takes a fifth of the programs' time. */
export const GOGC = '400';

/** A real kube-apiserver and etcd on loopback, with Karpenter's CRDs and no controllers. */
export class ApiServer {
  public readonly directory = mkdtempSync(path.join(tmpdir(), 'eks-reserved-'));
  public url = '';
  /** An administrator's. */
  public kubeconfig = '';
  private readonly processes: ChildProcess[] = [];
  private isStopping = false;
  private agent?: Agent;

  public async start(version = karpenterVersions().at(-1)!): Promise<this> {
    const [client, peer, secure] = await reservePorts(3);
    const file = (name: string, content: string) => (
      writeFileSync(path.join(this.directory, name), content),
      path.join(this.directory, name)
    );
    const key = file(
      'sa.key',
      generateKeyPairSync('rsa', { modulusLength: 2048 })
        .privateKey.export({ type: 'pkcs1', format: 'pem' })
        .toString(),
    );
    const etcd = `http://127.0.0.1:${client}`;
    this.url = `https://127.0.0.1:${secure}`;

    this.run(binary('etcd'), {
      'data-dir': `${this.directory}/etcd`,
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': `http://127.0.0.1:${peer}`,
      'unsafe-no-fsync': true,
    });
    this.run(binary('kube-apiserver'), {
      'etcd-servers': etcd,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': secure,
      'cert-dir': this.directory,
      'token-auth-file': file('tokens.csv', 'admin,admin,1,system:masters\nnobody,nobody,2\n'),
      'allow-privileged': true,
      'authorization-mode': 'RBAC',
      // Only the controllers' bed has something that lifts the taint `not-ready` from a new node.
      'disable-admission-plugins': version === 'none' ? 'ServiceAccount' : 'ServiceAccount,TaintNodesByCondition',
      'service-cluster-ip-range': '10.0.0.0/24',
      'service-account-key-file': key,
      'service-account-signing-key-file': key,
      'service-account-issuer': this.url,
    });
    await this.until('the API server is ready', async () => (await this.send('GET', '/readyz')).status === 200);
    this.kubeconfig = this.kubeconfigFor({ token: 'admin' });
    if (version !== 'none') this.installCrds(crdDirectory(version));
    return this;
  }

  public async stop(): Promise<void> {
    this.isStopping = true;
    this.agent?.destroy();
    await Promise.all(this.processes.filter((child) => child.kill('SIGKILL')).map((child) => once(child, 'exit')));
    rmSync(this.directory, { recursive: true, force: true });
  }

  /** It is its own authority, and is valid for 127.0.0.1. */
  public get tls() {
    const read = (name: string) => readFileSync(path.join(this.directory, name));
    return { cert: read('apiserver.crt'), key: read('apiserver.key') };
  }

  /** A kubeconfig's content, with one context that leads here. */
  public config({ name = 'test', cluster = {}, user = { token: 'admin' } as object } = {}) {
    const authority = { 'certificate-authority-data': this.tls.cert.toString('base64') };
    return {
      'current-context': name,
      'clusters': [{ name, cluster: { server: this.url, ...authority, ...cluster } }],
      'users': [{ name, user }],
      'contexts': [{ name, context: { cluster: name, user: name } }],
    };
  }

  public kubeconfigFor(user: object, server = this.url): string {
    const file = path.join(mkdtempSync(path.join(this.directory, 'user-')), 'kubeconfig');
    writeFileSync(
      file,
      JSON.stringify({ apiVersion: 'v1', kind: 'Config', ...this.config({ user, cluster: { server } }) }),
    );
    return file;
  }

  public installCrds(location: string): void {
    this.kubectl('apply', '--server-side', '-f', location);
    this.kubectl('wait', '--for=condition=Established', '-f', location);
  }

  public kubectl(...args: string[]): string {
    const flags = ['--kubeconfig', this.kubeconfig, '--cache-dir', `${this.directory}/cache`];
    return execFileSync(binary('kubectl'), [...flags, ...args], {
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: 2 ** 30,
    });
  }

  public async send(method: string, url: string, body?: object): Promise<{ status: number; body: any }> {
    this.agent ??= new Agent({ keepAlive: true, maxSockets: 16, ca: this.tls.cert });
    const headers = {
      'authorization': 'Bearer admin',
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    };
    const [response] = await once(
      request(this.url + url, { method, headers, agent: this.agent }).end(body && JSON.stringify(body)),
      'response',
    );
    const reply = await text(response);
    if (method === 'GET' && response.statusCode === NOT_READY) return sleep(500).then(() => this.send(method, url));
    return { status: response.statusCode, body: reply.startsWith('{') ? JSON.parse(reply) : reply };
  }

  /** The API server's objection to an object under strict validation, if it has one. */
  public async objection(object: any): Promise<string | undefined> {
    const { status, body } = await this.send(
      'POST',
      `${collectionOf(object)}?dryRun=All&fieldValidation=Strict`,
      object,
    );
    return status < 300 ? undefined : body.message;
  }

  /** Creates an object, then writes its status as its controller would. */
  public async create({ status, ...object }: any): Promise<void> {
    await this.expectOk('POST', `${collectionOf(object)}?fieldValidation=Strict`, object);
    if (status) await this.patch(object, { status }, '/status');
  }

  public async patch(object: any, patch: object, subresource = ''): Promise<void> {
    await this.expectOk('PATCH', `${collectionOf(object)}/${object.metadata.name}${subresource}`, patch);
  }

  public async remove(object: any): Promise<void> {
    await this.expectOk(
      'DELETE',
      `${collectionOf(object)}/${object.metadata.name}${object.kind === 'Pod' ? '?gracePeriodSeconds=0' : ''}`,
    );
  }

  public async list(apiVersion: string, kind: string, namespace?: string): Promise<any[]> {
    return (await this.expectOk('GET', collectionOf({ apiVersion, kind, metadata: { namespace } }))).items.map(
      (item: any) => ({ apiVersion, kind, ...item }),
    );
  }

  /** The objects of a kind by their uid, kept up to date until this server stops. */
  public async watch(apiVersion: string, kind: string, onAdded?: (object: any) => void): Promise<Map<string, any>> {
    const objects = new Map<string, any>();
    const collection = collectionOf({ apiVersion, kind, metadata: {} });
    const options = { headers: { authorization: 'Bearer admin' }, ca: this.tls.cert };
    const apply = (type: string, object: any) => {
      if (type === 'DELETED') objects.delete(object.metadata.uid);
      else if (type !== 'BOOKMARK') objects.set(object.metadata.uid, object);
      if (type === 'ADDED') onAdded?.(object);
    };
    /** Brings `objects` up to date, and returns the version from which to watch. */
    const catchUp = async (): Promise<string> => {
      const { items, metadata } = await this.expectOk('GET', collection);
      const listed = new Set(items.map((item: any) => item.metadata.uid));
      for (const [uid, object] of objects) if (!listed.has(uid)) apply('DELETED', object);
      for (const item of items) {
        apply(objects.has(item.metadata.uid) ? 'MODIFIED' : 'ADDED', { apiVersion, kind, ...item });
      }
      return metadata.resourceVersion;
    };

    let version = await catchUp();
    // The server ends a watch that falls behind in a burst. The time-out makes resuming routine, and so tested.
    const follow = async () => {
      while (!this.isStopping) {
        const query = `watch=true&allowWatchBookmarks=true&timeoutSeconds=20&resourceVersion=${version}`;
        const [response] = await once(request(`${this.url}${collection}?${query}`, options).end(), 'response');
        let isRefused = false;
        for await (const line of createInterface({ input: response })) {
          const event = JSON.parse(line);
          const { type, object } = event;
          if (type === 'ERROR' || !object) {
            isRefused = [NOT_READY, TOO_OLD].includes((object ?? event).code);
            if (!isRefused) throw new Error(`The watch of ${kind} broke: ${line}`);
          } else {
            version = object.metadata.resourceVersion;
            apply(type, object);
          }
        }
        if (isRefused) version = await sleep(500).then(catchUp);
      }
    };
    follow().catch((error) => {
      if (!this.isStopping) throw error;
    });
    return objects;
  }

  public nodePools = () => this.list('karpenter.sh/v1', 'NodePool');
  public nodeClasses = () => this.list('karpenter.k8s.aws/v1', 'EC2NodeClass');

  /** Removes what tests create. */
  public async clear(): Promise<void> {
    const lists = [
      this.nodePools(),
      this.nodeClasses(),
      this.list('karpenter.sh/v1', 'NodeClaim'),
      this.list('v1', 'Node'),
      this.list('apps/v1', 'Deployment'),
      this.list('apps/v1', 'DaemonSet'),
      this.list('apps/v1', 'StatefulSet'),
      this.list('scheduling.k8s.io/v1', 'PriorityClass').then((all) => all.filter(({ value }) => value < 0)),
      this.list('v1', 'Pod'),
      this.list('batch/v1', 'Job'),
      this.list('v1', 'Event', 'default'),
      this.list('resource.k8s.io/v1', 'ResourceSlice'),
    ];
    await Promise.all(
      (await Promise.all(lists)).flat().map(async (object) => {
        if (object.metadata.finalizers) await this.patch(object, { metadata: { finalizers: null } });
        if (!object.metadata.deletionTimestamp) await this.remove(object);
      }),
    );
  }

  public async until(what: string, isSo: () => Promise<unknown>): Promise<void> {
    for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(100)) {
      if (await isSo().catch(() => false)) return;
    }
    throw new Error(
      `Gave up waiting until ${what}.\n${readFileSync(`${this.directory}/kube-apiserver.log`, 'utf8').slice(-2000)}`,
    );
  }

  private async expectOk(method: string, url: string, body?: object) {
    const reply = await this.send(method, url, body);
    if (reply.status >= 300) throw new Error(`${method} ${url}: ${reply.body.message ?? reply.body}`);
    return reply.body;
  }

  /** Runs a program until this server stops. Its output goes to `<name>.log` in `directory`. */
  public run(program: string, flags: object, env = process.env, name = path.basename(program)): ChildProcess {
    const log = openSync(`${this.directory}/${name}.log`, 'a');
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const options = { env: { ...env, GOGC, GOMAXPROCS: process.env.GOMAXPROCS }, cwd: this.directory };
    return this.own(spawn(program, args, { ...options, stdio: ['ignore', log, log] }));
  }

  /** Has a process stop with this server. */
  public own<T extends ChildProcess>(child: T): T {
    this.processes.push(child);
    return child;
  }
}

export function collectionOf({ apiVersion, kind, metadata: { namespace } }: any): string {
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${PLURALS[kind] ?? `${kind.toLowerCase()}s`}`;
}

/** A cluster for the tests of one file or group. */
export function useApiServer(version?: string): ApiServer {
  const server = new ApiServer();
  beforeAll(() => server.start(version));
  afterAll(() => server.stop());
  return server;
}
