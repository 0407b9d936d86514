import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { run } from '../support/cli';

/** Installing takes minutes where the packages are not cached. */
export const INSTALL_TIMEOUT = 20 * 60_000;

/** Runs a command line that must succeed, and returns its output. */
export async function sh(cwd: string, line: string): Promise<string> {
  const { code, stdout, stderr } = await run('sh', ['-c', line], { cwd });
  if (code !== 0) throw new Error(`\`${line}\` exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** An empty directory for the tests of one group. */
export function useDirectory(parent = tmpdir()): string {
  const directory = mkdtempSync(`${parent}/eks-reserved-`);
  afterAll(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** Copies the project as it is now, with what is not yet committed and without what git ignores. */
export async function copyProject(target: string): Promise<void> {
  await sh('.', `git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -x -C '${target}'`);
}

export function useDirectoryInCheckout(): string {
  mkdirSync('.tools', { recursive: true });
  return useDirectory(path.resolve('.tools'));
}
