// Installs what `npm run test:integration` runs, where it is missing: Kubernetes' control plane, Prometheus,
// Karpenter, Kueue and the training operators.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';

/** Every scenario runs on the first version of Karpenter, and the main scenarios run on the others too. */
export const CONTROLLER_VERSIONS = ['1.14.4', '1.15.0'];
export const KUBERNETES_DIRECTORY = path.resolve(__dirname, '../.tools/kubernetes');

export const PROMETHEUS_DIRECTORY = path.resolve(__dirname, '../.tools/prometheus');

/** The builds are kept outside the checkout, because they take many CPU minutes. */
const CACHE = path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'cdk-eks-reserved-capacity');

interface GoProgram {
  readonly name: string;
  readonly module: string;
  readonly version: string;
  /** The program's package, within the module. */
  readonly command: string;
  /** The name of the built file, if it is not `controller`. */
  readonly file?: string;
  /** The folders of the module that the tests read. Each is copied next to the program, under its last name. */
  readonly folders: readonly string[];
  /** What we replace in the source, such as an address that no flag can set to loopback. */
  readonly edits?: readonly (readonly [file: string, from: string, to: string])[];
}

const karpenter = (version: string): GoProgram => ({
  name: 'karpenter',
  module: 'github.com/aws/karpenter-provider-aws',
  version,
  command: 'cmd/controller',
  folders: ['pkg/apis/crds'],
});

/** The etcd of conda-forge is so old that the API server will not answer a list from its cache, and decodes it all anew. */
const ETCD: GoProgram = {
  name: 'etcd',
  module: 'go.etcd.io/etcd/server/v3',
  version: '3.6.17',
  command: '',
  file: 'etcd',
  folders: [],
};

const QUEUEING = [
  {
    name: 'kueue',
    module: 'sigs.k8s.io/kueue',
    version: '0.19.2',
    command: 'cmd/kueue',
    folders: ['config/components', 'charts'],
  },
  { name: 'jobset', module: 'sigs.k8s.io/jobset', version: '0.12.0', command: '', folders: ['config/components'] },
  {
    name: 'trainer',
    module: 'github.com/kubeflow/trainer/v2',
    version: '2.2.1',
    command: 'cmd/trainer-controller-manager',
    folders: ['manifests/base'],
  },
  {
    name: 'mpi-operator',
    module: 'github.com/kubeflow/mpi-operator',
    version: '0.8.2',
    command: 'cmd/mpi-operator',
    folders: ['manifests/base'],
    edits: [['cmd/mpi-operator/app/server.go', 'fmt.Sprintf(":%d", healthCheckPort)', '"127.0.0.1:0"']],
  },
  {
    name: 'kuberay',
    module: 'github.com/ray-project/kuberay/ray-operator',
    version: '1.6.2',
    command: '',
    folders: ['config/crd'],
    // Its webhooks are off by default, and are written for an older controller-runtime than Kueue's.
    edits: ['RayCluster', 'RayJob', 'RayService'].map((kind) => [
      `pkg/webhooks/v1/${kind.toLowerCase()}_webhook.go`,
      `(mgr).\n\t\tFor(&rayv1.${kind}{}).\n\t\tWithValidator`,
      `(mgr, &rayv1.${kind}{}).WithCustomValidator`,
    ]),
  },
  {
    name: 'training-operator',
    module: 'github.com/kubeflow/training-operator',
    version: '1.9.4',
    command: 'cmd/training-operator.v1',
    folders: ['manifests/base'],
    edits: [
      ['cmd/training-operator.v1/main.go', 'Port: webhookServerPort', 'Host: "127.0.0.1", Port: webhookServerPort'],
      ['pkg/cert/cert.go', '"/tmp/k8s-webhook-server', '"k8s-webhook-server'],
    ],
  },
] as const satisfies readonly GoProgram[];

export type QueueingProgram = (typeof QUEUEING)[number]['name'];

const directoryOf = ({ name, version }: GoProgram): string => path.join(CACHE, `${name}-${version}`);

export const ETCD_DIRECTORY = directoryOf(ETCD);

/** This directory holds Karpenter's program, `controller`, and its `crds`. */
export function controllerDirectory(version: string): string {
  return directoryOf(karpenter(version));
}

/** This directory holds the program, `controller`, and the folders that its entry above names. */
export function programDirectory(name: QueueingProgram): string {
  return directoryOf(QUEUEING.find((program) => program.name === name) as GoProgram);
}

export function requireProgram(name: string, purpose: string, source: string): void {
  if (!spawnSync(name, ['--help']).error) return;
  console.error(`${name} is not on PATH, and is needed to ${purpose}. Install it from ${source}.`);
  process.exit(1);
}

function installFromCondaForge(directory: string, program: string, packages: readonly string[]): void {
  if (existsSync(program)) return;
  requireProgram('micromamba', `install ${path.basename(program)}`, 'https://mamba.readthedocs.io');
  execFileSync('micromamba', ['create', '-y', '-q', '-p', directory, '-c', 'conda-forge', ...packages], {
    stdio: 'inherit',
  });
}

/** Programs that are built together use one version of each library, so Kubernetes' client is compiled only once. */
function buildTogether(programs: readonly GoProgram[], compilerFlags: string): void {
  const missing = programs.filter((program) => !existsSync(directoryOf(program)));
  if (missing.length === 0) return;
  requireProgram('go', `build ${missing[0].name}`, 'https://go.dev/dl');

  const workspace = `${directoryOf(programs[0])}.module`;
  rmSync(workspace, { recursive: true, force: true });
  mkdirSync(workspace, { recursive: true });
  const requirements = programs.map(({ module, version }) => `require ${module} v${version}\n`);
  writeFileSync(path.join(workspace, 'go.mod'), `module bed\ngo 1.27.3\n${requirements.join('')}`);
  const env = { ...process.env, GOTOOLCHAIN: 'go1.27.3', CGO_ENABLED: '0', GOFLAGS: '-mod=mod', GOGC: '400' };
  const go = (...args: string[]): string => execFileSync('go', args, { cwd: workspace, env, encoding: 'utf8' });

  /** Go keeps its modules read-only, so this copies one. */
  const sourceOf = ({ name, module, version, edits = [] }: GoProgram): string => {
    const source = path.join(workspace, name);
    cpSync(JSON.parse(go('mod', 'download', '-json', `${module}@v${version}`)).Dir, source, { recursive: true });
    execFileSync('chmod', ['-R', 'u+w', source]);
    for (const [file, from, to] of edits) {
      const text = readFileSync(path.join(source, file), 'utf8');
      if (!text.includes(from)) throw new Error(`${file} of ${module} no longer has ${from}.`);
      writeFileSync(path.join(source, file), text.replace(from, to));
    }
    if (edits.length > 0) go('mod', 'edit', `-replace=${module}=./${name}`);
    return source;
  };

  for (const program of missing) {
    const { module, version, command, file = 'controller', folders } = program;
    console.log(`Building ${module} ${version} into ${directoryOf(program)}. This takes some minutes, once.`);
    // An interrupted build must not look like a finished one.
    const partial = `${directoryOf(program)}.partial`;
    rmSync(partial, { recursive: true, force: true });
    const source = sourceOf(program);
    const flags = [`-gcflags=all=-dwarf=false ${compilerFlags}`, '-ldflags=-s -w'];
    go('build', ...flags, '-o', path.join(partial, file), path.posix.join(module, command));
    for (const folder of folders) {
      cpSync(path.join(source, folder), path.join(partial, path.basename(folder)), { recursive: true });
    }
    renameSync(partial, directoryOf(program));
  }
  rmSync(workspace, { recursive: true });
}

if (require.main === module) {
  const scheduler = `${process.env.KUBEBUILDER_ASSETS ?? `${KUBERNETES_DIRECTORY}/bin`}/kube-scheduler`;
  installFromCondaForge(KUBERNETES_DIRECTORY, scheduler, ['kubernetes-server', 'kubernetes-client']);
  installFromCondaForge(PROMETHEUS_DIRECTORY, `${PROMETHEUS_DIRECTORY}/bin/prometheus`, ['prometheus']);
  // Building these without optimization saves several minutes. Karpenter does so much work that it would lose them again.
  buildTogether(QUEUEING, '-N -l');
  for (const program of [...CONTROLLER_VERSIONS.map(karpenter), ETCD]) buildTogether([program], '');
}
