import { HOUR } from '../../model/durations';

// What telemetry says of each GPU. A series that is missing, stale or partial never shows that a GPU is quiet.

/** A GPU is quiet if its highest reading of this long shows no activity. */
export const QUIET_WINDOW = HOUR;

/** How many hours back we look for the time at which a GPU fell quiet. */
export const HISTORY_HOURS = 7 * 24;

/** A whole GPU, or one MIG slice of it. A GPU that several pods share may have a reading for each. */
export interface DeviceReading {
  readonly id: string;
  readonly gpu: string;
  /** The pod that holds it, as `namespace/name`, if the source knows. */
  readonly holder?: string;
  readonly isQuiet: boolean;
}

export interface Activity {
  /** The source, in words that follow "measured by". */
  readonly source: string;
  /** The readings by the name of their node. */
  readonly byNode: ReadonlyMap<string, readonly DeviceReading[]>;
  /** For how many whole hours some devices have been quiet, by their ids. */
  readonly quietHours: ReadonlyMap<string, number>;
}

/** Where DCGM's metrics are. A monitor's function gets this as JSON. */
export type PrometheusAddress =
  { readonly url: string } | { readonly namespace: string; readonly service: string } | { readonly workspace: string };

/** Reads an address as `--prometheus` takes it. Returns `undefined` if it is in none of the three forms. */
export function prometheusAddress(text: string): PrometheusAddress | undefined {
  if (/^https?:\/\//i.test(text)) return URL.canParse(text) ? { url: text } : undefined;
  if (/^(arn:[\w-]+:aps:[\w-]+:\d+:workspace\/)?ws-[\da-f-]+$/.test(text)) return { workspace: text };
  const [, namespace, service] = /^([a-z\d-]+)\/((?:https?:)?[a-z\d-]+:[a-z\d-]+)$/.exec(text) ?? [];
  return service ? { namespace, service } : undefined;
}

/** `quiet` has a number for each past hour in which the device was quiet. The hour that has just passed is 0. */
export function quietHoursIn(quiet: readonly number[]): number {
  const hours = new Set(quiet);
  let count = 1;
  while (hours.has(count)) count++;
  return count;
}
