import { Reservation } from '../../../lib';
import { Scenario, Scenarios } from '../support/scenario';

// The steps of docs/serving.md. An ODCR that ends is in defaults.ts, and a new AMI in roll.ts.
const GPU = { 'nvidia.com/gpu': 1 };

/** A service whose replicas fill an ODCR but for `free` slots, on a pool that follows a tag. */
async function serving(pool: Scenario, size: number, free = 0) {
  const tags = { pool: pool.name };
  const odcr = pool.odcr({ tags, size: size + free });
  await pool.deploy(odcr, { reservations: [Reservation.fromTags(tags)] });
  await pool.run(size, GPU);
  await pool.untilRunning(size);
  await pool.untilNodes(size);
  const uids = () => pool.pods.map(({ metadata }) => metadata.uid).sort();
  return { tags, odcr, uids, before: uids() };
}

export function servingScenarios({ scenario }: Scenarios) {
  scenario('when an ODCR is renewed, the service moves into the new one after the old one has ended', async (pool) => {
    const { tags, odcr } = await serving(pool, 1);
    const next = pool.odcr({ tags, size: 1 });
    odcr.expire();
    const isMoved = () => pool.readyPods.some(({ spec }) => spec.nodeName === next.instances[0]?.PrivateDnsName);
    await pool.until('the pod runs in the new ODCR', isMoved, 600);
    await pool.untilNodes(1);
    expect(pool.capacityTypes).toEqual(['reserved']);
  });

  scenario(
    'when an ODCR shrinks, no pod is disturbed, and status names the node that is now on-demand',
    async (pool) => {
      const { odcr, uids, before } = await serving(pool, 2);
      const [left] = odcr.instances;
      left.CapacityReservationId = undefined;
      odcr.reply.TotalInstanceCount = 1;
      await pool.untilDriftIsJudged();
      expect([(await pool.status()).onDemand, pool.drifted, uids()]).toMatchObject([
        [{ name: left.PrivateDnsName }],
        [],
        before,
      ]);
    },
  );

  scenario('a split can take only free slots, disturbs no pod, and the pool grows into the new half', async (pool) => {
    const { tags, odcr, uids, before } = await serving(pool, 1, 1);
    // EC2 splits off a running instance only if it was launched with the preference `open`.
    expect(odcr.instances.map(({ CapacityReservationSpecification }) => CapacityReservationSpecification)).toEqual([
      { CapacityReservationPreference: 'capacity-reservations-only' },
    ]);
    Object.assign(odcr.reply, { TotalInstanceCount: 1, AvailableInstanceCount: 0 });
    const half = pool.odcr({ tags, size: 1 });
    await pool.until('Karpenter has found the new half', () => pool.nodeClass.status.capacityReservations.length === 2);
    await pool.untilDriftIsJudged();
    expect([pool.drifted, pool.claimsEver.length, uids()]).toEqual([[], 1, before]);

    await pool.startPod('more', GPU);
    await pool.untilRunning(2);
    expect(half.instances).toHaveLength(1);
  });

  scenario(
    'if a node of a full ODCR did go to the new half, no pod would be disturbed, and status would count both',
    async (pool) => {
      const { tags, odcr, uids, before } = await serving(pool, 2);
      const half = pool.odcr({ tags, size: 1, fields: { AvailableInstanceCount: 0 } });
      odcr.instances[0].CapacityReservationId = half.id;
      odcr.reply.TotalInstanceCount = 1;
      await pool.until(
        'Karpenter has found the new half',
        () => pool.nodeClass.status.capacityReservations.length === 2,
      );
      await pool.untilDriftIsJudged();
      const { reservations, onDemand } = await pool.status();
      expect([reservations.map(({ states }: any) => states.working), onDemand, pool.drifted, uids()]).toEqual([
        [1, 1],
        [],
        [],
        before,
      ]);
    },
  );
}

/** This changes the whole cluster. */
export function clusterUpgradeScenarios({ scenario }: Scenarios) {
  scenario(
    'after an upgrade of Kubernetes the nodes of a full ODCR drift and stay, until roll replaces them',
    async (pool) => {
      const { uids, before } = await serving(pool, 1);
      const { aws } = pool.bed;
      aws.cluster.version = '1.35';
      // With this setting Karpenter asks EKS for the version. The bed's API server cannot change its own.
      await pool.bed.restartKarpenter({ EKS_CONTROL_PLANE: 'true' });
      await pool.until('the node has drifted', () => pool.drifted.length === 1);
      await pool.bed.anotherPoolGetsANode();
      expect(uids()).toEqual(before);

      await pool.follow('drift-blocked-by-full-reservation');
      expect([aws.images.byId(pool.claims[0].status.imageID).Name, pool.readyPods.length]).toEqual([
        expect.stringContaining(`-1.35-${aws.images.current.al2023}`),
        1,
      ]);
    },
  );
}
