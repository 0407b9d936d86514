// What a `ReservedQueue` is asked to be, and the checks of that.
import { teamQueueName } from './names';
import { Check } from '../../model/check';
import { EFA_RESOURCE } from '../../model/ec2/efa';
import { ACCELERATORS } from '../../model/ec2/instance-types';
import { checkQualifiedName, NAMESPACE } from '../../model/kubernetes/names';
import { listOf, quote } from '../../model/prose';
import { Warning, warningsWhere } from '../../model/warning';

export interface TeamSettings {
  readonly name: string;
  readonly namespaces: readonly string[];
  readonly share?: number;
  readonly maxAccelerators?: number;
}

export interface QueuePool {
  readonly name: string;
  readonly nodeSelector: Readonly<Record<string, string>>;
  readonly isBlock: boolean;
  /** The namespace of its placeholders. This is absent if the pool has no `warmNodes`. */
  readonly warmNamespace?: string;
  /** The keys of the taints that the user gave it. */
  readonly ownTaints: readonly string[];
}

export interface QueueSettings {
  readonly name: string;
  readonly stackName: string;
  readonly pools: readonly QueuePool[];
  readonly teams: readonly TeamSettings[];
  readonly extraResources: readonly string[];
  /** Whether a function suspends the jobs before each block ends. */
  readonly windsDown?: boolean;
}

/** The taints that a pool can get by default. A flavor tolerates all of them, so that it never has to change. */
export const DEFAULT_TAINT_KEYS = [...Object.values(ACCELERATORS), EFA_RESOURCE];

/** The limit of Kueue's CRDs on the flavors, and on the resources, of one group. */
const MOST_IN_GROUP = 64;
const MOST_EXTRA_RESOURCES = 50;

export function checkQueue(check: Check, settings: QueueSettings): Warning[] {
  const { pools, teams, extraResources } = settings;
  const checkName = (prop: string, value: string): void => {
    if (check.known(value)) {
      check.matches(
        prop,
        value,
        NAMESPACE,
        'Use lower-case letters, digits and "-", with a letter or digit at both ends.',
      );
    } else {
      check.fail(`${prop} is a token.`, 'Give a literal name, because logical ids are made from it.');
    }
  };
  const checkOnce = (prop: string, names: readonly string[]): void => {
    const twice = names.find((name, index) => names.indexOf(name) < index);
    if (twice !== undefined) check.fail(`${prop} has ${quote(twice)} twice.`, 'Remove one.');
  };

  // One flavor of the group is for the cluster's other nodes.
  check.count('pools', pools.length, 1, MOST_IN_GROUP - 1);
  if (pools.length > 0) checkName('queueName', settings.name);
  checkOnce(
    'pools',
    pools.map(({ name }) => name),
  );
  for (const { name, warmNamespace } of pools) {
    const team = teams.find(({ namespaces }) => namespaces.includes(warmNamespace ?? ''));
    if (warmNamespace === undefined) {
      check.fail(
        `pools: ${name} has no warmNodes. Kueue admits a job only onto nodes that already run, so no job would ever start.`,
        'Give the pool warmNodes.',
      );
    } else if (team) {
      check.fail(
        `pools: the placeholders of ${name} are in ${warmNamespace}, which belongs to the team ${quote(team.name)}. Kueue could hold them back, and then no node would launch.`,
        'Give warmNodes another namespace.',
      );
    }
  }

  check.count('teams', teams.length, 1, Infinity);
  checkOnce(
    'teams',
    teams.map(({ name }) => name),
  );
  teams.forEach(({ name, namespaces, share, maxAccelerators }, index) => {
    const prop = `teams[${index}]`;
    checkName(`${prop}.name`, name);
    const queue = teamQueueName(settings, name);
    if (queue.length > 63) {
      check.fail(
        `${prop}.name makes the queue's name ${quote(queue)}, which is longer than the 63 characters of a label.`,
        'Shorten it, or queueName.',
      );
    }
    check.count(`${prop}.namespaces`, namespaces.length, 1, Infinity);
    checkOnce(`${prop}.namespaces`, namespaces);
    for (const namespace of namespaces) {
      checkName(`${prop}.namespaces`, namespace);
      checkManagedNamespace(check, `${prop}.namespaces`, namespace);
    }
    if (check.known(share) && !(share >= 0.001 && share <= 1e6)) {
      check.invalid(`${prop}.share`, share, 'Use a number above 0, such as 3 for three times the default share.');
    }
    check.integer(`${prop}.maxAccelerators`, maxAccelerators, 1);
  });

  check.count('extraResources', extraResources.length, 0, MOST_EXTRA_RESOURCES);
  for (const resource of extraResources) {
    checkQualifiedName(check, 'extraResources', resource);
    if (resource === 'pods') {
      check.fail(
        'extraResources has "pods".',
        'If the queue covered pods, one job without requests would hold up the whole queue. Remove it.',
      );
    }
  }

  return pools.flatMap(({ name, ownTaints }) => {
    const keys = ownTaints.filter((key) => !DEFAULT_TAINT_KEYS.includes(key));
    return warningsWhere({
      id: 'queueTaints',
      when: keys.length > 0,
      cause: `The pool ${name} has the taint ${listOf(keys)}. Kueue forbids any change to a flavor's tolerations, so the queue adds only those for our default taints.`,
      fix: 'Have each job tolerate this taint itself.',
    });
  });
}

export function checkManagedNamespace(check: Check, prop: string, namespace: string): void {
  if (namespace === 'kube-system' || namespace === 'kueue-system') {
    check.fail(`${prop}: Kueue manages no job in ${namespace}.`, "Use a namespace of the team's own.");
  }
}
