import { Machine } from '../ledger/machines';
import { Work } from '../ledger/work';

// What a roll is asked to do, and what it carries from one reading of the cluster to the next. None of it is stored, and
// a roll that was interrupted starts again from any reading.

export interface RollRequest {
  readonly pool: string;
  /** Without names, the drifted nodes are replaced. */
  readonly nodes?: readonly string[];
  readonly maxUnavailable: number;
}

/** Some work that the roll has taken pods from. */
export interface Disturbed extends Pick<Work, 'kind' | 'namespace' | 'name'> {
  /** How many ready pods it had. */
  readonly ready: number;
  /** The nodes that it has lost since it was last well. */
  readonly nodes: readonly string[];
}

export interface RollMemory {
  readonly began: Date;
  /** How many nodes the pool has, at the least, when every replacement has come. */
  readonly size: number;
  /** The waiting pods that no replacement would help. */
  readonly hopeless: ReadonlySet<string>;
  /** The nodes and the work that the plan has shown. Nothing else is touched. */
  readonly planned: ReadonlySet<string>;
  readonly shown: ReadonlySet<string>;
  /** The pods that were not ready when the roll began. */
  readonly unready: ReadonlySet<string>;
  readonly disturbed: ReadonlyMap<string, Disturbed>;
  /** Since when each new node and each piece of disturbed work has been well without a break. */
  readonly wellSince: ReadonlyMap<string, Date>;
}

/** Whether the user has asked for this machine to be replaced. */
export function isWanted({ name, claim }: Machine, { nodes }: RollRequest): boolean {
  if (!claim || claim.isDeleting) return false;
  return nodes ? nodes.includes(name) || nodes.includes(claim.name) : claim.isDrifted;
}
