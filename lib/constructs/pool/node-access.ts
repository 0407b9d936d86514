import { Resource, Stack } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { Flavour } from '../../deploy/pool/flavours/flavour';
import { fingerprint } from '../../model/fingerprint';
import { Mistake } from '../../model/mistake';
import { warningsWhere } from '../../model/warning';
import { AccessEntry } from '../private/access-entry';
import { AnyCluster, checkHasAccessEntries, claimOnCluster, isOwned } from '../private/cluster';
import { logicalId, valueIdentity } from '../private/identity';
import { sharedInApp } from '../private/shared';
import { warnAtSynth } from '../private/warnings';

/** The access entry that lets a role's nodes join. EKS allows one for each role, so pools share it, across stacks too. */
export function nodeAccessEntry(
  pool: Construct,
  cluster: AnyCluster,
  role: IRole | undefined,
  { nodeAccess }: Flavour,
): AccessEntry {
  if (!role) {
    throw new Mistake({
      cause: 'nodeAccessEntry needs the role of instanceProfile, which is not known.',
      fix: 'Import the profile with its role, or pass nodeRole.',
    });
  }
  checkHasAccessEntries(pool, cluster, 'nodeAccessEntry');

  const stack = Stack.of(pool);
  const roleName = valueIdentity(pool, role.roleName);
  const entry = claimOnCluster(pool, cluster, `access/${fingerprint(roleName)}`, () => {
    const id = logicalId('NodeAccessEntry', '', [roleName, valueIdentity(pool, cluster.clusterName)]);
    const created = new AccessEntry(stack, id, { cluster, role, ...nodeAccess });
    created.overrideLogicalId(id);
    return created;
  });
  if (entry.entryType !== nodeAccess.entryType) {
    throw new Mistake({
      cause: `nodeAccessEntry: this role already has an entry of type ${entry.entryType}, and this pool needs ${nodeAccess.entryType}.`,
      fix: 'Give EKS Auto Mode and self-managed Karpenter a role each.',
    });
  }
  if (entry.stack !== stack && isOwned(cluster) && cluster.stack === stack) {
    throw new Mistake({
      cause: `nodeAccessEntry: this role's entry is in ${entry.stack.stackName}, which the cluster's stack cannot wait for.`,
      fix: 'Create this pool before those of other stacks.',
    });
  }
  return entry;
}

/**
 * Warns if the app creates the node role and does not let it into the cluster. Nothing outside the app can have done
 * that.
 */
export function warnUnlessAdmitted(pool: Construct, role: IRole): void {
  if (!Resource.isOwnedResource(role)) return;
  warnAtSynth(pool, () => {
    const admitted = sharedInApp(
      pool,
      ['admitted roles'],
      () => new Set(pool.node.root.node.findAll().flatMap(rolesAdmittedBy)),
    );
    return warningsWhere({
      id: 'noNodeAccess',
      when: !admitted.has(role.roleArn),
      cause:
        'This app creates the node role, and gives it no access entry, so its instances would launch and never join the cluster.',
      fix: 'Set nodeAccessEntry: true.',
    });
  });
}

/**
 * Finds the roles that a construct lets into a cluster. It recognizes an access entry, a node group, a cluster in Auto
 * Mode and aws-auth by their shape, so that neither EKS module has to be loaded.
 */
function rolesAdmittedBy(construct: object): unknown[] {
  const { principalArn, nodeRole, computeConfig, roleMappings } = construct as {
    principalArn?: unknown;
    nodeRole?: unknown;
    computeConfig?: { nodeRoleArn?: unknown };
    roleMappings?: Iterable<{ role?: IRole }>;
  };
  const mapped = Array.from(roleMappings ?? [], ({ role }) => role?.roleArn);
  return [principalArn, nodeRole, computeConfig?.nodeRoleArn, ...mapped];
}
