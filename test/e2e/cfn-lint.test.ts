import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { binary } from './support/prerequisites';
import { run } from '../support/cli';
import { EXAMPLES, synthesizeExamples } from '../support/examples';

// Both tools take seconds to load their rules, so each runs once.
test("CDK's validation and cfn-lint find nothing in any example", async () => {
  const apps = await synthesizeExamples(EXAMPLES, { validate: true });
  // W3005 is about a DependsOn that a Ref implies, which CDK writes for every function.
  const args = [...apps.map(({ file }) => file), '--ignore-checks', 'W3005'];
  const { code, stdout, stderr } = await run(binary('cfn-lint'), args);
  rmSync(dirname(apps[0].directory), { recursive: true });
  expect({ code, findings: stdout + stderr }).toEqual({ code: 0, findings: '' });
}, 300_000);
