// Lambda refuses a function whose environment is over 4 KB, which it finds out only once tokens have their values.
import { packed, WatchedSelector } from './contract';
import { Check } from '../../model/check';
import { Warning, warningsWhere } from '../../model/warning';

/** What is left of the 4 KB after a long topic ARN and long names. */
const MAX_WATCHED_BYTES = 3400;

/**
 * What is left after the shortest ARN and names that a monitor can have. A function with more than this can never be
 * created.
 */
const IMPOSSIBLE_BYTES = 3940;

/** The longest ARN of a reservation or a group, and the longest value of a tag. */
const LONGEST = { id: 100, group: 200, tags: 256 };

export function checkFitsEnvironment(check: Check, watched: readonly WatchedSelector[]): Warning[] {
  // Lambda measures the environment as JSON, in which each quote of our own JSON takes a backslash too.
  const bytesIf = (tokenLength: (entry: WatchedSelector) => number): number =>
    watched.reduce((bytes, entry) => {
      const expand = (_: string, value: unknown): unknown =>
        typeof value === 'string' && !check.known(value) ? 'x'.repeat(tokenLength(entry)) : value;
      return bytes + Buffer.byteLength(JSON.stringify(JSON.stringify(packed(entry), expand))) - 1;
    }, 0);
  const [limit, fix] = ["the 4 KB of a Lambda function's environment", 'Split it between two monitors.'];
  if (bytesIf(() => 1) > IMPOSSIBLE_BYTES) check.fail(`reservations is too long for ${limit}.`, fix);
  return warningsWhere({
    id: 'monitorEnvironment',
    when: bytesIf(({ selector }) => LONGEST[selector.by]) > MAX_WATCHED_BYTES,
    cause: `With the names and the values that the deploy fills in, reservations may be too long for ${limit}.`,
    fix,
  });
}
