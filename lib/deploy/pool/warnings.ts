import { budgetsOf, disruptionOf, profileOf } from './defaults';
import { overrideAt } from './overrides';
import { PoolSettings } from './settings';
import { unique } from '../../model/collections';
import { MINUTE, parseDuration } from '../../model/durations';
import { forbidsDrift } from '../../model/kubernetes/disruption';
import { Warning, warningsWhere } from '../../model/warning';

/** The warnings that hold for every flavour of Karpenter. */
export function commonWarnings(settings: PoolSettings): Warning[] {
  const { fallback, instanceTypes } = settings;
  const isMixed = (types: readonly string[] = []): boolean =>
    unique(types.map((type) => type.split('.')[1])).length > 1;
  const delay = String(
    overrideAt(settings.nodePoolOverrides, 'spec.disruption.consolidateAfter') ??
      disruptionOf(settings).consolidateAfter,
  );
  return warningsWhere(
    [
      fallback && /^[\dhms]+$/.test(delay) && parseDuration(delay) > 2 * MINUTE,
      'slowReturnFromFallback',
      `consolidateAfter is ${delay}, and Karpenter moves no pod onto a node that has gained or lost one within that time. So work stays on the fallback, and is billed, beside a free reserved node.`,
      'Leave consolidateAfter out, or set it to at most 2 minutes.',
    ],
    [
      settings.fallback && settings.defaultLabels === false,
      'fallbackNotSelected',
      "With defaultLabels off, the pool's nodeSelector names the main NodePool alone, so its pods never reach the fallback.",
      'Select them by one of your own labels.',
    ],
    [
      profileOf(settings).guardsDrift && allowsDrift(settings),
      'budgetsAllowDrift',
      "These budgets let drift replace the nodes of a running job. On a block, that includes pods with do-not-disrupt, once the pool's terminationGracePeriod is over.",
      'To choose the time yourself, allow no drift and use `eks-reserved roll`.',
    ],
    [
      fallback?.maxNodes !== undefined && isMixed(fallback.instanceTypes ?? instanceTypes),
      'mixedSizes',
      "The fallback's instance types differ in size, so only its CPU limit (maxNodes x the largest type) is firm: a burst can launch more than maxNodes small nodes.",
      'Give it types of one size.',
      'fallback.instanceTypes',
    ],
  );
}

export function allowsDrift(settings: PoolSettings): boolean {
  return !forbidsDrift(budgetsOf(settings));
}
