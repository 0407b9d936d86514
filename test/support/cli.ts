import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { text } from 'node:stream/consumers';

export const CLI = path.join(__dirname, '../../assets/cli/eks-reserved.js');
const EMPTY_HOME = mkdtempSync(path.join(tmpdir(), 'eks-reserved-home-'));

/** Runs a program to its end without blocking, since the servers that it calls live in this process. */
export async function run(
  command: string,
  args: string[],
  options: { env?: object; cwd?: string; input?: string } = {},
) {
  const child = spawn(command, args, {
    cwd: options.cwd,
    env: { ...process.env, FORCE_COLOR: undefined, ...options.env },
  });
  child.stdin.on('error', () => undefined).end(options.input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  const json = () => {
    if (!stdout) throw new Error(`It printed nothing, and exited with ${code}: ${stderr}`);
    return JSON.parse(stdout);
  };
  return { code: code as number, stdout, stderr, json };
}

/** Spares each of the tests' many runs the compiling of the bundle. Node 20 cannot do that by itself. */
const KEEP_COMPILED = ['--require', require.resolve('v8-compile-cache')];

/** The built CLI, with no kubeconfig and no certificate authority but those that it is given. */
export const cli = (args: string[], env: object = {}) =>
  run(process.execPath, [...KEEP_COMPILED, CLI, ...args], {
    env: {
      HOME: EMPTY_HOME,
      KUBECONFIG: undefined,
      KUBERNETES_SERVICE_HOST: undefined,
      NODE_EXTRA_CA_CERTS: undefined,
      ...env,
    },
  });

/** The same on a pseudo-terminal. `input` is what the user types. */
export function cliOnTerminal(args: string[], { env = {}, input = '' } = {}) {
  const program = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';
  return run('python3', ['-c', program, process.execPath, CLI, ...args], {
    env: { TERM: 'xterm-256color', NO_COLOR: undefined, ...env },
    input,
  });
}

export const widest = (output: string) => Math.max(...output.split('\n').map((line) => line.length));

/** The variables that make the CLI's clock stand at this time. */
export const clockAt = (time: Date) => ({
  NODE_OPTIONS: `--require "${path.join(__dirname, 'clock.cjs')}"`,
  CLOCK_AT: time.toISOString(),
});
