import { ActivitySource, GpuHost } from './activity';
import { PrometheusApi } from './prometheus';
import { chunks, groupBy, unique } from '../model/collections';
import { HOUR } from '../model/durations';
import { DeviceReading, HISTORY_HOURS, quietHoursIn } from '../operate/snapshot/activity';

// DCGM's metrics in Prometheus. They also know which pod holds a GPU.

/** The better metric comes first. MIG slices have only that one, and older GPUs only the other. */
const METRICS = ['DCGM_FI_PROF_GR_ENGINE_ACTIVE', 'DCGM_FI_DEV_GPU_UTIL'];

/** Older exporters write `Hostname`. */
const HOST_LABELS = ['Hostname', 'hostname'];
const DEVICE = [...HOST_LABELS, 'UUID', 'GPU_I_ID'].join();
const HOLDER = 'namespace,pod,exported_namespace,exported_pod';

/** Old exporters write a number near 2^63 when they have no value. */
const HIGHEST_VALUE = 100;

/** A query goes in its URL, which servers limit to 8 KB. */
const HOSTS_IN_A_QUERY = 25;

/** For more hosts than this, one query about all hosts costs less than many that name them. */
const MOST_NAMED_HOSTS = 8 * HOSTS_IN_A_QUERY;

const peakOf = (series: string): string => `max by (${DEVICE}) (max_over_time(${series}[1h]))`;

/** The devices that had a sample at every five minutes of the last hour. */
const wholeHoursOf = (series: string): string => `count_over_time((max by (${DEVICE}) (${series}))[1h:5m]) >= 12`;

/** The highest value of the hour, for each device that has a sample now. */
function lastHourOf(metric: string): string {
  const holders = `group by (${DEVICE},${HOLDER}) (${metric})`;
  return `${holders} * on (${DEVICE}) group_left () (${peakOf(metric)} <= ${HIGHEST_VALUE})`;
}

/** The selectors for a metric's series on these hosts. */
function seriesOn(hosts: readonly string[], metric: string): string[] {
  const pattern = JSON.stringify(hosts.map((host) => host.replace(/[^\w-]/g, '\\$&')).join('|'));
  return HOST_LABELS.map((label) => `${metric}{${label}=~${pattern}}`);
}

type Labels = Record<string, string | undefined>;
const hostOf = (labels: Labels): string => labels.hostname ?? labels.Hostname ?? '';
const idOf = (labels: Labels): string => `${hostOf(labels)} ${labels.UUID} ${labels.GPU_I_ID ?? ''}`;
const hostIn = (id: string): string => id.split(' ')[0];

/** Where Prometheus has renamed the exporter's labels, `pod` is the exporter itself. */
function holderOf({
  namespace,
  pod,
  exported_namespace: ownNamespace,
  exported_pod: ownPod,
}: Labels): string | undefined {
  return ownPod ? `${ownNamespace ?? namespace}/${ownPod}` : pod && `${namespace}/${pod}`;
}

export class Dcgm implements ActivitySource {
  public readonly name: string;

  constructor(private readonly prometheus: PrometheusApi) {
    this.name = `DCGM's metrics in ${prometheus.name}`;
  }

  public async lastHour(hosts: Promise<readonly GpuHost[]>, now: Date): Promise<Map<string, DeviceReading[]>> {
    const [better, other] = await Promise.all(METRICS.map((metric) => this.readingsOf(metric, now)));
    const known = new Set(better.map(({ id }) => id));
    const byHost = groupBy([...better, ...other.filter(({ id }) => !known.has(id))], ({ id }) => hostIn(id));
    const entries = (await hosts).flatMap(({ name, hostname = '' }) => {
      const readings = byHost.get(name) ?? byHost.get(hostname || name);
      return readings ? [[name, readings] as const] : [];
    });
    return new Map(entries);
  }

  public async quietHours(ids: readonly string[], now: Date): Promise<Map<string, number>> {
    const start = new Date(now.getTime() - (HISTORY_HOURS - 1) * HOUR);
    const read = (hosts: readonly string[]): ReturnType<PrometheusApi['range']> => {
      const parts = METRICS.flatMap((metric) => seriesOn(hosts, metric).map(peakOf));
      return this.prometheus.range(`(${parts.join(' or ')}) == 0`, start, now, HOUR);
    };
    const all = await Promise.all(chunks(unique(ids.map(hostIn)), HOSTS_IN_A_QUERY).map(read));
    return new Map(
      all
        .flat()
        .map(({ metric, values }) => [
          idOf(metric),
          quietHoursIn(values.map(([time]) => Math.round((now.getTime() - time * 1000) / HOUR))),
        ]),
    );
  }

  /** One sample shows that a device works, but only a whole hour that it is quiet. That is the costly question to ask. */
  private async readingsOf(name: string, now: Date): Promise<DeviceReading[]> {
    const readings = (await this.prometheus.query(lastHourOf(name), now)).map(({ metric, value }) => ({
      id: idOf(metric),
      gpu: metric.UUID ?? '',
      holder: holderOf(metric),
      isQuiet: Number(value[1]) === 0,
    }));
    const hosts = unique(readings.filter(({ isQuiet }) => isQuiet).map(({ id }) => hostIn(id)));
    const selectors =
      hosts.length > MOST_NAMED_HOSTS ? [[name]] : chunks(hosts, HOSTS_IN_A_QUERY).map((some) => seriesOn(some, name));
    const replies = await Promise.all(
      selectors.map((some) => this.prometheus.query(some.map(wholeHoursOf).join(' or '), now)),
    );
    const whole = new Set(replies.flat().map(({ metric }) => idOf(metric)));
    return readings.filter(({ id, isQuiet }) => !isQuiet || whole.has(id));
  }
}
