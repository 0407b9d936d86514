// The reading side of an API server, from Kubernetes' "API concepts", for the tests that need only Node.
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { IncomingMessage } from 'node:http';
import { createServer, Server } from 'node:https';
import { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { text as textOf } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { generate } from 'selfsigned';
import { AwsServer } from './aws-server';
import { mergePatch } from './merge-patch';
import { serving } from './serving';

export interface Reply {
  status: number;
  body: object | string;
  headers?: Record<string, string>;
}

const BUILT_IN =
  /^\/(api\/v1|apis\/(apps|batch|policy|scheduling\.k8s\.io|apiextensions\.k8s\.io|resource\.k8s\.io)\/v1)\//;

export const failure = (status: number, message: string): Reply => ({ status, body: { kind: 'Status', message } });

const pluralOf = ({ kind }: any) => kind.toLowerCase().replace(/s$/, 'se') + 's';

export class KubernetesApi {
  public url = '';
  public objects: any[] = [];
  public requests: { method: string; url: URL; authorization?: string }[] = [];
  /** The API groups of the CRDs that are installed. */
  public groups = ['karpenter.sh', 'karpenter.k8s.aws'];
  public certificate = '';
  /** Where the proxy of each Service leads, by `namespace/name:port`. */
  public services: Record<string, string> = {};
  private server?: Server;

  /** Returns what to answer a request with in the place of its result, if anything. */
  public intercept: (url: URL) => Reply | undefined = () => undefined;

  public async start(): Promise<void> {
    const extensions = [
      {
        name: 'subjectAltName',
        altNames: [
          { type: 7, ip: '127.0.0.1' },
          { type: 2, value: 'cluster.test' },
        ],
      },
    ];
    const { cert, private: key } = generate([{ name: 'commonName', value: 'test' }], {
      keySize: 2048,
      algorithm: 'sha256',
      extensions,
    });
    this.server = createServer(
      { cert, key },
      serving(async (request, response) => {
        const { status, body, headers } = (await this.proxy(request)) ?? this.respond(request, await textOf(request));
        const text = typeof body === 'string' ? body : JSON.stringify(body);
        // The server compresses only what is larger than 128 KiB.
        const isGzipped = text.length > 128 * 1024 && /gzip/.test(String(request.headers['accept-encoding']));
        response.writeHead(status, { ...headers, ...(isGzipped && { 'content-encoding': 'gzip' }) });
        response.end(isGzipped ? gzipSync(text) : text);
      }),
    );
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.certificate = cert;
    this.url = `https://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** A file that leads kubectl, or our CLI, here. */
  public kubeconfig({
    server = this.url,
    user = { token: 'admin' } as object,
    encode = (text: string): Buffer | string => text,
  } = {}): string {
    const cluster = { server, 'certificate-authority-data': Buffer.from(this.certificate).toString('base64') };
    const config = {
      'current-context': 'test',
      'clusters': [{ name: 'test', cluster }],
      'users': [{ name: 'test', user }],
      'contexts': [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    };
    const file = `${mkdtempSync(`${tmpdir()}/eks-reserved-`)}/kubeconfig`;
    writeFileSync(file, encode(JSON.stringify(config)));
    return file;
  }

  public stop(): void {
    this.server?.close().closeAllConnections();
  }

  public reset(): void {
    Object.assign(this, { ...new KubernetesApi(), server: this.server, url: this.url, certificate: this.certificate });
  }

  private async proxy({ url = '' }: IncomingMessage): Promise<Reply | undefined> {
    const [, namespace, name, rest] = /^\/api\/v1\/namespaces\/([^/]+)\/services\/([^/]+)\/proxy(\/.*)/.exec(url) ?? [];
    if (!name) return undefined;
    if (!this.services[`${namespace}/${name}`]) return failure(404, `services "${name}" not found`);
    const response = await fetch(this.services[`${namespace}/${name}`] + rest);
    return { status: response.status, body: await response.text() };
  }

  private respond({ method = '', url: target = '', headers }: IncomingMessage, body: string): Reply {
    const url = new URL(target, this.url);
    this.requests.push({ method, url, authorization: headers.authorization });
    const intercepted = this.intercept(url);
    if (intercepted) return intercepted;
    if (url.pathname === '/version') return { status: 200, body: { major: '1', minor: '34+' } };

    const [, group, namespace, plural, name] =
      url.pathname.match(/^\/(?:api|apis\/([^/]+))\/v1\w*(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/(.+))?$/) ?? [];
    if (!BUILT_IN.test(url.pathname) && !this.groups.includes(group)) {
      return { status: 404, body: '404 page not found' };
    }
    const ofKind = this.objects.filter(
      (object) => pluralOf(object) === plural && (!namespace || object.metadata.namespace === namespace),
    );
    if (name) {
      const object = ofKind.find(({ metadata }) => metadata.name === decodeURIComponent(name));
      const uid = body && JSON.parse(body).preconditions?.uid;
      if (uid && object && uid !== object.metadata.uid) return failure(409, 'Precondition failed: UID in precondition');
      if (method === 'PATCH' && object) {
        mergePatch(object, JSON.parse(body), url.searchParams.get('fieldManager') ?? 'test');
      }
      if (method === 'DELETE') this.objects = this.objects.filter((other) => other !== object);
      return object ? { status: 200, body: object } : failure(404, `${plural} "${name}" not found`);
    }

    const selected = ofKind.filter((object) => isSelected(object, url.searchParams));
    const start = Number(url.searchParams.get('continue') ?? 0);
    const end = start + Number(url.searchParams.get('limit') ?? Infinity);
    const metadata = end < selected.length ? { continue: String(end) } : {};
    return { status: 200, body: { metadata, items: selected.slice(start, end) } };
  }
}

function isSelected(object: any, query: URLSearchParams): boolean {
  const holds = (parameter: string, valueOf: (key: string) => string | undefined) =>
    (query.get(parameter)?.split(',') ?? []).every((term) => {
      const [, key, operator, value] = term.match(/^([^=!]+)(!?=)?(.*)$/)!;
      return operator ? (valueOf(key) === value) === (operator === '=') : valueOf(key) !== undefined;
    });
  return (
    holds('labelSelector', (key) => object.metadata.labels?.[key]) &&
    holds('fieldSelector', (path) => path.split('.').reduce((field, key) => field?.[key], object) ?? '')
  );
}

/** A server for the tests of one file, as new before each. With `aws`, it is the endpoint of that EKS cluster. */
export function useKubernetesApi(aws?: AwsServer): KubernetesApi {
  const api = new KubernetesApi();
  beforeAll(() => api.start());
  beforeEach(() => {
    api.reset();
    const certificateAuthority = { data: Buffer.from(api.certificate).toString('base64') };
    if (aws) Object.assign(aws.cluster, { endpoint: api.url, certificateAuthority });
  });
  afterAll(() => api.stop());
  return api;
}
