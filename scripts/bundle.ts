// Bundles the Lambda handlers and the CLI into assets/, so that users need neither Docker nor a bundler.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import { BuildOptions, buildSync, OutputFile } from 'esbuild';
import { ASSETS } from '../lib/assets';

type Asset = Pick<OutputFile, 'path' | 'text'>;

const HANDLERS = ['lookup', 'readiness', 'block-start', 'monitor', 'diagnosis', 'wind-down'];

export const BUNDLE_OPTIONS = {
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20',
  // The SDK's ES modules can be tree-shaken, and its CommonJS cannot.
  mainFields: ['module', 'main'],
  supported: { 'dynamic-import': false },
  legalComments: 'none',
  logLevel: 'warning',
  metafile: true,
} satisfies BuildOptions;

/** The SDK loads these only if the environment has no credentials, and Lambda's always has. */
const OTHER_CREDENTIALS = ['ini', 'process', 'sso', 'web-identity'].map(
  (source) => `@aws-sdk/credential-provider-${source}`,
);

function bundle(): void {
  const options = { ...BUNDLE_OPTIONS, outdir: ASSETS, write: false as const };
  const builds = [
    buildSync({
      ...options,
      external: OTHER_CREDENTIALS,
      entryPoints: Object.fromEntries(HANDLERS.map((name) => [`${name}/index`, `lib/handlers/${name}.ts`])),
    }),
    buildSync({
      ...options,
      // `pac-proxy-agent` runs proxy auto-configuration scripts, which kubectl does not support either.
      external: ['./commands/index.js', 'pac-proxy-agent'],
      entryPoints: { 'cli/eks-reserved': 'bin/eks-reserved.ts', 'cli/commands/index': 'lib/cli/commands/index.ts' },
    }),
  ];
  const outputs = builds.flatMap(({ metafile }) => Object.values(metafile.outputs));
  const bundled = outputs.flatMap(({ inputs }) => Object.keys(inputs));
  const files = builds.flatMap(({ outputFiles }) => outputFiles);
  writeAssets([...files, { path: path.join(ASSETS, 'THIRD_PARTY_LICENSES.txt'), text: licences(bundled) }]);
}

/** Assets that are up to date are left alone, so that starting one suite of tests does not disturb another. */
function writeAssets(files: readonly Asset[]): void {
  mkdirSync(ASSETS, { recursive: true });
  const entries = readdirSync(ASSETS, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const isWritten = (file: Asset): boolean => existsSync(file.path) && readFileSync(file.path, 'utf8') === file.text;
  if (entries.length === files.length && files.every(isWritten)) return;

  rmSync(ASSETS, { recursive: true });
  for (const file of files) {
    mkdirSync(path.dirname(file.path), { recursive: true });
    writeFileSync(file.path, file.text);
  }
  chmodSync(path.join(ASSETS, 'cli/eks-reserved.js'), 0o755);
}

/** The licence of every package in the bundles, each text once. */
function licences(files: string[]): string {
  const packagesByText = new Map<string, string[]>();
  for (const directory of new Set(
    files.flatMap((file) => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []).sort(),
  )) {
    const { name, version, license } = JSON.parse(readFileSync(path.join(directory, 'package.json'), 'utf8'));
    const file = path.join(directory, readdirSync(directory).find((entry) => /^licen[cs]e/i.test(entry)) ?? 'LICENSE');
    const text = existsSync(file) ? readFileSync(file, 'utf8').trim() : `Licensed under ${license}.`;
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), `${name}@${version}`]);
  }
  return [...packagesByText]
    .map(([text, packages]) => `${packages.join('\n')}\n\n${text}\n`)
    .join(`\n${'-'.repeat(80)}\n\n`);
}

if (require.main === module) bundle();
