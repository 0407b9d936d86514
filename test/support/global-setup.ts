import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';

export default function setUpRun(): void {
  // The workers inherit this flag. Synth makes so much short-lived garbage that it saves them a fifth of their time.
  process.execArgv.push('--max-semi-space-size=128');

  // Dozens of Go programs share the machine, and each would otherwise spend time on keeping a thread for every core.
  process.env.GOMAXPROCS = '1';

  // A run synthesizes thousands of apps, so it gets a temporary folder of its own.
  const directory = mkdtempSync(`${tmpdir()}/eks-reserved-`);
  process.env.TMPDIR = directory;
  process.on('exit', () => rmSync(directory, { recursive: true, force: true }));
}
