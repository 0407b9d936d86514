// What the end-to-end tests need from outside the checkout. Nothing is skipped: a missing part fails, with how to get it.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import * as path from 'node:path';
import { ETCD_DIRECTORY, KUBERNETES_DIRECTORY, PROMETHEUS_DIRECTORY } from '../../../scripts/install-controllers';

const HOW_TO_GET: Record<string, string> = {
  'cfn-lint': 'Install it with `pip install cfn-lint`.',
  'python3': 'Install Python 3.',
};

export function binary(name: string): string {
  const directories = [
    ETCD_DIRECTORY,
    process.env.KUBEBUILDER_ASSETS ?? [],
    `${KUBERNETES_DIRECTORY}/bin`,
    `${PROMETHEUS_DIRECTORY}/bin`,
    (process.env.PATH ?? '').split(path.delimiter),
  ].flat();
  const found = directories.map((directory) => path.resolve(directory, name)).find(existsSync);
  if (found) return found;
  const advice = HOW_TO_GET[name] ?? 'Install it with `npx tsx scripts/install-controllers.ts`.';
  throw new Error(`${name} is not on PATH. ${advice}`);
}

function fromEnvironment(name: string, what: string): string {
  const location = process.env[name];
  if (!location || !existsSync(location)) throw new Error(`Set ${name} to ${what}`);
  return path.resolve(location);
}

const crdRoot = () =>
  fromEnvironment(
    'KARPENTER_CRDS',
    'a directory with a folder for each Karpenter version, such as 1.14.1. Each holds the files of pkg/apis/crds at that tag of github.com/aws/karpenter-provider-aws.',
  );

/** Oldest first. */
export function karpenterVersions(): string[] {
  const versions = readdirSync(crdRoot()).filter((name) => /^1\.\d+\.\d+$/.test(name));
  if (versions.length === 0) {
    throw new Error(`KARPENTER_CRDS (${crdRoot()}) has no folder that is named after a version, such as 1.14.1.`);
  }
  return versions.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

export const crdDirectory = (version: string) => realpathSync(path.join(crdRoot(), version));

export const instanceTypesFile = () =>
  fromEnvironment(
    'EC2_INSTANCE_TYPES',
    'a file with the output of `aws ec2 describe-instance-types`, which may be gzipped.',
  );

export const autoModeSchemaFile = () =>
  fromEnvironment(
    'AUTO_MODE_SCHEMA',
    'the file eks.amazonaws.com/nodeclass_v1.json of github.com/datreeio/CRDs-catalog.',
  );
