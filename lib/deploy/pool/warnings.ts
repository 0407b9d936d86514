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
    {
      id: 'slowReturnFromFallback',
      when: fallback && /^[\dhms]+$/.test(delay) && parseDuration(delay) > 2 * MINUTE,
      cause: `consolidateAfter is ${delay}, and Karpenter moves no pod onto a node that has gained or lost one within that time. So work stays on the fallback, and is billed, beside a free reserved node.`,
      fix: 'Leave consolidateAfter out, or set it to at most 2 minutes.',
    },
    {
      id: 'fallbackNotSelected',
      when: settings.fallback && settings.defaultLabels === false,
      cause:
        "With defaultLabels off, the pool's nodeSelector names the main NodePool alone, so its pods never reach the fallback.",
      fix: 'Select them by one of your own labels.',
    },
    {
      id: 'budgetsAllowDrift',
      when: profileOf(settings).guardsDrift && allowsDrift(settings),
      cause:
        "These budgets let drift replace the nodes of a running job. On a block, that includes pods with do-not-disrupt, once the pool's terminationGracePeriod is over.",
      fix: 'To choose the time yourself, allow no drift and use `eks-reserved roll`.',
    },
    {
      id: 'mixedSizes',
      when: fallback?.maxNodes !== undefined && isMixed(fallback.instanceTypes ?? instanceTypes),
      cause:
        "The fallback's instance types differ in size, so only its CPU limit (maxNodes x the largest type) is firm: a burst can launch more than maxNodes small nodes.",
      fix: 'Give it types of one size.',
      prop: 'fallback.instanceTypes',
    },
  );
}

export function allowsDrift(settings: PoolSettings): boolean {
  return !forbidsDrift(budgetsOf(settings));
}
