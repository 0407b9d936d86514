// A real Prometheus on loopback, which gets its history through the remote write protocol.
import { ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { createInterface } from 'node:readline';
import { reservePort } from './ports';
import { binary } from './prerequisites';
import { chunks } from '../../../lib/model/collections';

export interface Series {
  labels: Record<string, string | undefined>;
  /** The value so many minutes ago, if it was scraped then. */
  at(minutesAgo: number): number | undefined;
}

function varint(value: number): number[] {
  return value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))];
}

/** A field of Protocol Buffers that has a length. */
const field = (number: number, ...parts: Buffer[]) => {
  const bytes = Buffer.concat(parts);
  return Buffer.concat([Buffer.from([number * 8 + 2, ...varint(bytes.length)]), bytes]);
};

function sample(value: number, time: number): Buffer {
  const bytes = Buffer.from([9, ...Array(8).fill(0), 16, ...varint(time)]);
  bytes.writeDoubleLE(value, 1);
  return field(2, bytes);
}

/** Snappy's format, with all the bytes as one literal. */
function snappy(bytes: Buffer): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32LE(bytes.length - 1);
  return Buffer.concat([Buffer.from([...varint(bytes.length), 63 * 4]), length, bytes]);
}

export class PrometheusServer {
  public url = '';
  private readonly directory = mkdtempSync(`${tmpdir()}/eks-reserved-prometheus-`);
  private process?: ChildProcess;

  /** Each series is scraped once a minute, for the last `minutes`. */
  public async start(all: Series[], minutes: number, now = Date.now()): Promise<void> {
    writeFileSync(`${this.directory}/prometheus.yml`, '{}');
    const address = `127.0.0.1:${await reservePort()}`;
    this.url = `http://${address}`;
    this.process = spawn(
      binary('prometheus'),
      [`--web.listen-address=${address}`, '--web.enable-remote-write-receiver'],
      { cwd: this.directory },
    );
    for await (const line of createInterface(this.process.stderr!)) if (line.includes('Server is ready')) break;
    this.process.stderr!.resume();

    // Prometheus refuses a sample that is an hour older than its newest.
    for (const some of chunks(
      Array.from({ length: minutes + 1 }, (_, index) => minutes - index),
      20,
    )) {
      const series = all.map(({ labels, at }) => {
        const pairs = Object.entries(labels)
          .filter(([, value]) => value)
          .sort(([a], [b]) => (a < b ? -1 : 1));
        return field(
          1,
          ...pairs.map(([name, value]) => field(1, field(1, Buffer.from(name)), field(2, Buffer.from(value!)))),
          ...some.flatMap((ago) => (at(ago) === undefined ? [] : sample(at(ago)!, now - ago * 60_000))),
        );
      });
      const response = await fetch(`${this.url}/api/v1/write`, {
        method: 'POST',
        body: new Uint8Array(snappy(Buffer.concat(series))),
      });
      if (!response.ok) throw new Error(await response.text());
    }
  }

  public async stop(): Promise<void> {
    if (this.process?.kill('SIGKILL')) await once(this.process, 'exit');
    rmSync(this.directory, { recursive: true });
  }
}
