// Four files run at once. Those that mostly wait for Karpenter start first, and the files that keep a core busy run
// beside them. The other long files follow, longest first, and the short ones fill the gaps at the end.
const Sequencer = require('@jest/test-sequencer').default;

const FIRST = [
  ...['alone', 'training', 'month'].map((name) => `controller/${name}`),
  ...['cli', 'crds', 'review', 'cfn-lint', 'instance-types', 'demo'].map((name) => `e2e/${name}`),
  ...['queues', 'newest'].map((name) => `controller/${name}`),
  'deploy/cdk-deploy',
  ...['roll', 'succession', 'review', 'cluster-faults', 'pools', 'defaults', 'doctor', 'ledger', 'drift'].map(
    (name) => `controller/${name}`,
  ),
  'handlers/do-no-harm',
  'cli/diff-cluster',
];

module.exports = class extends Sequencer {
  async sort(tests) {
    const rankOf = ({ path }) => [...FIRST, ''].findIndex((name) => !name || path.endsWith(`/test/${name}.test.ts`));
    return (await super.sort(tests)).sort((a, b) => rankOf(a) - rankOf(b));
  }
};
