import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { AddressInfo } from 'node:net';
import { load, loadAll } from 'js-yaml';
import { certificate } from './certificate';
import { programDirectory, QueueingProgram } from '../../../scripts/install-controllers';
import { ApiServer } from '../../e2e/support/api-server';
import { reservePorts } from '../../e2e/support/ports';

// Runs the real operators of JobSet, Kubeflow Trainer, MPIJob, RayJob and PyTorchJob against the bed's API server.

const file = (program: QueueingProgram, name: string) => `${programDirectory(program)}/${name}`;

/** Kueue looks for these when it starts. */
export function installOperatorCrds(server: ApiServer): void {
  const crds = [
    file('jobset', 'components/crd/bases/jobset.x-k8s.io_jobsets.yaml'),
    ...['clustertrainingruntimes', 'trainingruntimes', 'trainjobs'].map((plural) =>
      file('trainer', `base/crds/trainer.kubeflow.org_${plural}.yaml`),
    ),
    file('mpi-operator', 'base/kubeflow.org_mpijobs.yaml'),
    ...['rayclusters', 'rayjobs', 'rayservices'].map((plural) => file('kuberay', `crd/bases/ray.io_${plural}.yaml`)),
    file('training-operator', 'base/crds/kubeflow.org_pytorchjobs.yaml'),
  ];
  server.installCrds(crds.join());
}

/** Returns the function that stops Ray's stand-in. The operators stop with the server. */
export async function startOperators(server: ApiServer): Promise<() => void> {
  const { directory, kubeconfig } = server;
  const { cert, key } = certificate();
  const certificates = `${directory}/k8s-webhook-server/serving-certs`;
  mkdirSync(certificates, { recursive: true });
  writeFileSync(`${certificates}/tls.crt`, cert);
  writeFileSync(`${certificates}/tls.key`, key);

  const start = (program: QueueingProgram, flags: object, env = {}) =>
    server.run(
      file(program, 'controller'),
      flags,
      { KUBECONFIG: kubeconfig, HOME: directory, TMPDIR: directory, ...env },
      program,
    );
  const [jobSetPort, trainerPort, pytorchPort] = await reservePorts(3);
  const configured = (group: string, port: number, settings: object) => {
    const config = `${directory}/${group}.json`;
    const quiet = {
      health: { healthProbeBindAddress: '0' },
      metrics: { bindAddress: '0' },
      leaderElection: { leaderElect: false },
    };
    const webhook = { host: '127.0.0.1', port };
    writeFileSync(
      config,
      JSON.stringify({ apiVersion: `config.${group}/v1alpha1`, kind: 'Configuration', ...quiet, webhook, ...settings }),
    );
    return { config };
  };
  const addWebhooks = async (program: QueueingProgram, manifests: string, port: number) => {
    for (const configuration of loadAll(readFileSync(file(program, manifests), 'utf8')) as any[]) {
      // The hooks on pods serve only JobSet's exclusive placement, and would slow every pod of the bed down.
      const webhooks = configuration.webhooks
        .filter(({ rules }: any) => !rules[0].resources.includes('pods'))
        .map((hook: any) => ({
          ...hook,
          clientConfig: { url: `https://127.0.0.1:${port}${hook.clientConfig.service.path}`, caBundle: btoa(cert) },
        }));
      await server.create({
        ...configuration,
        metadata: { name: `${program}-${configuration.metadata.name}` },
        webhooks,
      });
    }
  };

  await addWebhooks('jobset', 'components/webhook/manifests.yaml', jobSetPort);
  start('jobset', {
    ...configured('jobset.x-k8s.io', jobSetPort, { internalCertManagement: { enable: false } }),
    'metrics-bind-address': 0,
    'health-probe-bind-address': 0,
  });
  await addWebhooks('trainer', 'base/webhook/manifests.yaml', trainerPort);
  start('trainer', configured('trainer.kubeflow.org', trainerPort, { certManagement: { enable: false } }));
  start('mpi-operator', { 'lock-namespace': 'default', 'kube-api-qps': 50 });

  await server.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'training-operator-webhook-cert', namespace: 'default' },
  });
  start(
    'training-operator',
    {
      'enable-scheme': 'pytorchjob',
      'metrics-bind-address': 0,
      'health-probe-bind-address': 0,
      'webhook-server-port': pytorchPort,
    },
    { MY_POD_NAMESPACE: 'default' },
  );

  // KubeRay asks each cluster's dashboard how its job does. Ray's Jobs API answers with the job's status.
  const dashboard = createServer((_, response) => response.end('{"status":"RUNNING"}'));
  await once(dashboard.listen(0, '127.0.0.1'), 'listening');
  start(
    'kuberay',
    { 'metrics-addr': 0, 'health-probe-bind-address': 0, 'enable-leader-election': false },
    { HTTP_PROXY: `http://127.0.0.1:${(dashboard.address() as AddressInfo).port}` },
  );

  const runtime: any = load(readFileSync(file('trainer', 'base/runtimes/torch_distributed.yaml'), 'utf8'));
  await server.until("Trainer's webhook answers", async () => (await server.objection(runtime)) === undefined);
  await server.create(runtime);
  return () => dashboard.close().closeAllConnections();
}
