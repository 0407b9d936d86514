import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { ApiServer, GOGC } from './api-server';
import { binary } from './prerequisites';
import { PATCH_TYPE } from '../../../lib/plan/diff/operations';
import { CloudFormation, MANIFEST, Provider } from '../../support/cloudformation';

type Action = 'apply' | 'patch' | 'get';

const HANDLERS = path.join(
  path.dirname(require.resolve('aws-cdk-lib/package.json')),
  'custom-resource-handlers',
  'dist',
);
let python: string;
/** Forty scenarios that each start kubectl at once would starve the API server. */
const inTurn = pLimit(2);

/** Starts the handler of one of CDK's modules. It takes one event at a time, and runs until the server stops. */
function startFunction(server: ApiServer, module: string, action: Action): Provider {
  // A shim of pyenv would put a real `aws` ahead of ours.
  python ??= execFileSync(binary('python3'), ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();
  const directory = mkdtempSync(path.join(server.directory, 'lambda-'));
  writeFileSync(path.join(directory, 'aws'), `#!/bin/sh\ncp '${server.kubeconfig}' "$TEST_OUTDIR/kubeconfig"\n`, {
    mode: 0o755,
  });
  symlinkSync(binary('kubectl'), path.join(directory, 'kubectl'));
  const env = {
    ...process.env,
    PATH: `${directory}:/usr/bin:/bin`,
    HOME: directory,
    TEST_OUTDIR: directory,
    KUBECACHEDIR: `${server.directory}/cache`,
    GOGC,
  };
  const args = [
    '-BS',
    path.join(__dirname, 'warm_function.py'),
    path.join(HANDLERS, module, 'kubectl-handler'),
    action,
  ];
  const child = server.own(spawn(python, args, { env }));
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const log = text(child.stderr);

  return async (event) => {
    child.stdin.write(`${JSON.stringify(event)}\n`);
    const { done, value } = await replies.next();
    if (done) throw new Error(`CDK's handler has stopped. ${await log}`);
    const { result, error } = JSON.parse(value);
    if (error) throw new Error(error);
    return result ?? undefined;
  };
}

/** CDK's own Python handler for manifests. Only its `aws eks update-kubeconfig` is a stand-in. */
export function kubectlHandler(server: ApiServer, action: Action): Provider {
  const functions: Record<string, Provider> = {};
  return (event) => {
    const module = 'RoleArn' in event.ResourceProperties ? 'aws-eks' : 'aws-eks-v2';
    const handle = () => (functions[module] ??= startFunction(server, module, action))(event);
    // A Delete mostly waits for a drain, and a read for its value. Either would keep the others from their turn.
    return event.RequestType === 'Delete' || action === 'get' ? handle() : inTurn(handle);
  };
}

/** A stack that deploys to the API server. */
export function stackOn(server: ApiServer, providers: Record<string, Provider> = {}): CloudFormation {
  return new CloudFormation({
    ...providers,
    [MANIFEST]: kubectlHandler(server, 'apply'),
    [PATCH_TYPE]: kubectlHandler(server, 'patch'),
  });
}
