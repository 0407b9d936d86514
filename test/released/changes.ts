// Every change that an upgrade may make to a deployed resource that nodes rest on. Any other change fails the upgrade test.

export interface NamedChange {
  /** The release that brought the change. A stack of that release or a later one must not see it. */
  since: string;
  /** Matches the change as the test writes it: `<kind> <path>: <before> -> <after>`. */
  is: RegExp;
}

export const UPGRADE_CHANGES: Record<string, NamedChange> = {
  'a pool beside a fallback gets a weight': { since: '0.4.0', is: /^NodePool spec.weight: none -> 1$/ },
  'a pool with a fallback takes work back sooner': {
    since: '0.3.0',
    is: /^NodePool spec.disruption.consolidateAfter: "[36]00s" -> "30s"$/,
  },
  'a retained pool lists its parts': {
    since: '0.3.0',
    is: /^NodePool metadata.annotations.eks-reserved\/parts: none -> /,
  },
  // The API server drops a null. test/e2e/crds.test.ts shows that.
  'an image of your own leaves its root volume unmarked': {
    since: '0.3.0',
    is: /^EC2NodeClass spec.blockDeviceMappings.0.rootVolume: none -> null$/,
  },
  "a retained pool's part may overwrite what it left behind": {
    since: '0.3.0',
    is: /^(NodePool|Deployment) Overwrite: none -> "true"$/,
  },

  "CDK's kubectl handler gets a time limit": { since: '0.4.0', is: /^\S+ ServiceTimeout: none -> "1200"$/ },
  'a floating AMI is pinned': {
    since: '0.4.0',
    is: /^EC2NodeClass spec.amiSelectorTerms.0.alias: "al2023@latest" -> "al2023@v\d{8}"$/,
  },
  'only empty nodes are consolidated': {
    since: '0.4.0',
    is: /^NodePool spec.disruption.consolidationPolicy: "WhenEmptyOrUnderutilized" -> "WhenEmpty"$/,
  },
  "Karpenter's own expiry is written out": {
    since: '0.4.0',
    is: /^NodePool spec.template.spec.expireAfter: none -> "720h"$/,
  },
  "a block's drain stays without a deadline": {
    since: '0.4.0',
    is: /^NodePool spec.template.spec.terminationGracePeriod: none -> null$/,
  },
  'warm nodes on an ODCR can be let go': {
    since: '0.4.0',
    is: /^((DaemonSet|PriorityClass) \S+-warm(-release)? is added|Deployment spec.template.spec.priorityClassName: none -> "\S+-warm"|NodePool spec.disruption.budgets.0.reasons: none -> \["Underutilized","Drifted"\])$/,
  },
  'a queue gets its wind-down': {
    since: '0.4.0',
    is: /^((AWS::EKS::AccessEntry EksReservedWindDown\w+|\w+ eks-reserved-wind-down-\w+) is added|ResourceFlavor metadata.annotations.eks-reserved\/wind-down: none -> "on")$/,
  },
  "a queue gets a flavor for the cluster's other nodes, and quotas that divide exactly": {
    since: '0.4.0',
    is: /^((Topology|ResourceFlavor) \S+-other-nodes is added|(Cohort|ClusterQueue) spec.resourceGroups.0.flavors\.)/,
  },
  "a queue's warnings cover more kinds of job": { since: '0.4.0', is: /^ValidatingAdmissionPolicy spec\./ },
  'the step for keepWarm puts a pool with warm nodes beside the static one': {
    since: '0.4.0',
    is: /^(NodePool \S+-static is removed|NodePool (warm|static|early|pretraining) is added|Deployment \S+-warm is added)$/,
  },
  'a new lookup counts the reservations again, as after the step for a removed prop': {
    since: '0.4.0',
    is: /^NodePool metadata.annotations.eks-reserved\/reserved-count: /,
  },
  'the step for fallbackOnDemand moves on-demand nodes to a fallback': {
    since: '0.4.0',
    is: /^NodePool (\S+-fallback is added|spec.template.spec.requirements.0.values.1: "on-demand" -> none|spec.template.spec.requirements.2: .*\/zone.* -> none)$/,
  },
};
