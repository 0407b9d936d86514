import { Problem } from './mistake';

/** Users acknowledge a warning by its id, so an id never changes. docs/checks.md explains each. */
export const WARNING_IDS = [
  'adoptExisting',
  'authenticationMode',
  'autoModeOpenMatching',
  'autoModeTags',
  'awsAuth',
  'budgetsAllowDrift',
  'efaNeedsRequest',
  'efaTaint',
  'fallbackNotSelected',
  'importedDiskKey',
  'latestAmi',
  'mixedSizes',
  'monitorEnvironment',
  'noNodeAccess',
  'passRole',
  'queueTaints',
  'raid0',
  'readinessSecurityGroup',
  'sharedWarmReservation',
  'slowReturnFromFallback',
  'tokenInText',
  'ultraServerDra',
  'unknownProp',
  'untestedKarpenter',
] as const;

export type WarningId = (typeof WARNING_IDS)[number];

/** Something that is allowed, and that costs money or nodes if it was not meant. */
export interface Warning extends Problem {
  readonly id: WarningId;
}

/** The warnings whose condition holds. */
export function warningsWhere(...records: (Warning & { readonly when: unknown })[]): Warning[] {
  return records.flatMap(({ when, ...warning }) => (when ? warning : []));
}
