// Usage: npm run compat -- <commit>... Fails if the public API here breaks a program written against one of those commits.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';

const isCommit = (name: string): boolean =>
  spawnSync('git', ['rev-parse', '--verify', '--end-of-options', `${name}^{commit}`]).status === 0;

function isCompatibleWith(commit: string): boolean {
  const released = mkdtempSync(path.join(tmpdir(), 'eks-reserved-compat-'));
  try {
    execFileSync('tar', ['-x', '-C', released], {
      input: execFileSync('git', ['archive', commit], { maxBuffer: 2 ** 30 }),
    });
    symlinkSync(path.resolve('node_modules'), path.join(released, 'node_modules'));
    execFileSync('jsii', ['--silence-warnings=JSII6', '--silence-warnings=reserved-word'], {
      cwd: released,
      stdio: 'inherit',
    });
    const flags = ['--keys', '--error-on=all', '--ignore-file=.compatignore'];
    return spawnSync('jsii-diff', [released, '.', ...flags], { stdio: 'inherit' }).status === 0;
  } finally {
    rmSync(released, { recursive: true });
  }
}

const commits = process.argv.slice(2);
if (commits.length === 0 || !commits.every(isCommit)) {
  console.error('Name the commit of each release, as in: npm run compat -- v0.1.0 v0.2.0');
  process.exit(2);
}
process.exitCode = commits.every(isCompatibleWith) ? 0 : 1;
