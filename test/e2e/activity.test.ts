// `status` on DCGM's metrics in a real Prometheus. The labels are those of NVIDIA's exporter.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { AddressInfo } from 'node:net';
import { PrometheusServer, Series } from './support/prometheus';
import { useAws } from '../support/aws-server';
import { cli } from '../support/cli';
import { odcr } from '../support/fixtures';
import { node, nodeClaim, nodeClass, nodePool } from '../support/karpenter-objects';
import { useKubernetesApi } from '../support/kubernetes-api';
import { pod, runsFor } from '../support/workload-objects';

const aws = useAws();
const api = useKubernetesApi(aws);
const prometheus = new PrometheusServer();

const [UTIL, ENGINE] = ['DCGM_FI_DEV_GPU_UTIL', 'DCGM_FI_PROF_GR_ENGINE_ACTIVE'];
const [quiet, busy] = [() => 0, () => 90];
const gpu = (host: string, index: number, holder: string | undefined, at: Series['at'], labels = {}): Series => ({
  labels: {
    __name__: UTIL,
    Hostname: `node-${host}`,
    gpu: `${index}`,
    UUID: `GPU-${host}-${index}`,
    namespace: holder && 'default',
    pod: holder,
    ...labels,
  },
  at,
});
const four = (host: string, at: Series['at'], labels = {}) =>
  [0, 1, 2, 3].map((index) => gpu(host, index, host, at, labels));
const holding = (host: string, name = host, requests: object = { 'nvidia.com/gpu': '4' }, minutes = 600) =>
  pod({ name, requests, spec: { nodeName: `node-${host}` }, status: runsFor(minutes) });

/** For each node: its series, how many of its GPUs are dormant, and its pods and devices if they are not one pod with four. */
const NODES: Record<string, { series: Series[]; dormant: number | null; pods?: object[]; allocatable?: object }> = {
  'notebook': { series: four('notebook', (ago) => (ago > 200 ? 90 : 0)), dormant: 4 },
  'renamed': {
    series: four('renamed', quiet, {
      Hostname: '',
      hostname: 'node-renamed',
      namespace: 'gpu-operator',
      pod: 'exporter',
      exported_namespace: 'default',
      exported_pod: 'renamed',
    }),
    dormant: 4,
  },
  'bursty': { series: four('bursty', (ago) => (ago === 25 ? 90 : 0)), dormant: 0 },
  'half': { series: [0, 1, 2, 3].map((index) => gpu('half', index, 'half', index < 2 ? quiet : busy)), dormant: 2 },
  'finer': { series: [...four('finer', quiet), ...four('finer', () => 0.004, { __name__: ENGINE })], dormant: 0 },
  'new-pod': { series: four('new-pod', quiet), dormant: null, pods: [holding('new-pod', 'new-pod', undefined, 20)] },
  'missing': { series: [], dormant: null },
  'stale': { series: four('stale', (ago) => (ago < 10 ? undefined : 0)), dormant: null },
  'young': { series: four('young', (ago) => (ago > 40 ? undefined : 0)), dormant: null },
  'gap': { series: four('gap', (ago) => (ago > 20 && ago < 40 ? undefined : 0)), dormant: null },
  'finer-gap': {
    series: four('finer-gap', (ago) => (ago > 20 && ago < 40 ? undefined : 0), { __name__: ENGINE }),
    dormant: null,
  },
  'young-and-busy': { series: four('young-and-busy', (ago) => (ago > 40 ? undefined : 90)), dormant: 0 },
  'three': { series: four('three', quiet).slice(1), dormant: null },
  'blank': { series: four('blank', () => 9223372036854775794), dormant: null },
  // With time slices, the exporter names only one of a GPU's pods.
  'sliced': {
    allocatable: { 'nvidia.com/gpu': '16' },
    series: [0, 1, 2, 3].map((index) => gpu('sliced', index, index === 0 ? 'slice-a' : undefined, quiet)),
    pods: ['slice-a', 'slice-b'].map((name) => holding('sliced', name, { 'nvidia.com/gpu': '1' })),
    dormant: 0.5,
  },
  'mig': {
    allocatable: { 'nvidia.com/mig-3g.40gb': '8' },
    series: [0, 1, 2, 3].flatMap((index) =>
      ['mig-a', 'mig-b'].map((name, slice) =>
        gpu('mig', index, index === 0 ? name : undefined, () => (index === 0 ? slice / 2 : 0), {
          __name__: ENGINE,
          GPU_I_ID: `${slice}`,
          GPU_I_PROFILE: '3g.40gb',
        }),
      ),
    ),
    pods: ['mig-a', 'mig-b'].map((name) => holding('mig', name, { 'nvidia.com/mig-3g.40gb': '1' })),
    dormant: 0.5,
  },
  // Another cluster has a node of the same name, which does nothing.
  'twin': {
    series: [...four('twin', busy), ...[4, 5, 6, 7].map((index) => gpu('twin', index, 'theirs', quiet))],
    dormant: 0,
  },
  'same-pod': { series: [...four('same-pod', busy), ...four('abroad', quiet, { pod: 'same-pod' })], dormant: 0 },
};

/** With these, one metric has too many quiet hosts for the queries to name them. */
const ELSEWHERE = Array.from({ length: 200 }, (_, index) =>
  gpu(`far-${index}`, 0, undefined, quiet, { __name__: ENGINE }),
);

beforeAll(() => prometheus.start([...Object.values(NODES).flatMap(({ series }) => series), ...ELSEWHERE], 300), 60_000);
afterAll(() => prometheus.stop());
beforeEach(() => {
  aws.reservations = [odcr({ TotalInstanceCount: Object.keys(NODES).length })];
  api.objects = [
    nodePool(),
    nodeClass(),
    ...Object.entries(NODES).flatMap(([name, { pods = [holding(name)], allocatable }]) => [
      nodeClaim({ name }),
      node({ name: `node-${name}`, allocatable }),
      ...pods,
    ]),
  ];
});

const status = (address: string, env = {}) =>
  cli(['status', '--cluster', 'prod', '--prometheus', address, '-o', 'json'], env);

test('a GPU is dormant only if a whole hour of its own series shows no activity', async () => {
  const { nodes, dormant, measurement } = (await status(prometheus.url)).json();
  expect(Object.fromEntries(nodes.map((each: any) => [each.name.slice('node-'.length), each.dormant]))).toEqual(
    Object.fromEntries(Object.entries(NODES).map(([name, each]) => [name, each.dormant])),
  );
  expect(dormant.flatMap(({ pods }: any) => pods).sort()).toEqual(
    ['half', 'mig-a', 'notebook', 'renamed', 'slice-a', 'slice-b'].map((name) => `default/${name}`),
  );
  const { since } = dormant.find((each: any) => each.node === 'node-notebook');
  expect((Date.now() - Date.parse(since)) / 3_600_000).toBeCloseTo(3, 1);
  expect(measurement).toMatch(/measured by DCGM's metrics in 127.0.0.1:\d+, but not on 7 nodes/);
});

test("a Service is reached through the API server's proxy", async () => {
  api.services['monitoring/prometheus:9090'] = prometheus.url;
  expect((await status('monitoring/prometheus:9090')).json().reservations[0].dormant).toBe(11);
});

test('a workspace gets requests that are signed for it, and no other server gets a signature', async () => {
  const signatures: (string | undefined)[] = [];
  const front = createServer(async ({ url, headers }, response) => {
    signatures.push(headers.authorization);
    response.end(await (await fetch(prometheus.url + url!.replace('/workspaces/ws-1234', ''))).text());
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `http://127.0.0.1:${(front.address() as AddressInfo).port}`;
  try {
    const { reservations } = (
      await status('arn:aws:aps:eu-west-1:111122223333:workspace/ws-1234', { AWS_ENDPOINT_URL_AMP: endpoint })
    ).json();
    expect([reservations[0].dormant, signatures.splice(0)]).toEqual([
      11,
      Array(5).fill(expect.stringContaining('/eu-west-1/aps/aws4_request')),
    ]);
    await status(`${endpoint}/workspaces/ws-1234`);
    expect(signatures).toEqual(Array(5).fill(undefined));
  } finally {
    front.close();
  }
});

test('a source that cannot be reached costs no other part of the answer, and its password is not printed', async () => {
  const { code, stdout, json } = await status(`${prometheus.url.replace('//', '//user:hunter2@')}/elsewhere`);
  expect([code, json().reservations[0].dormant, json().nodes.length, stdout.includes('hunter2')]).toEqual([
    0,
    null,
    18,
    false,
  ]);
  expect(json().measurement).toMatch(/not measured. Cannot query Prometheus at .* 404/);
});
