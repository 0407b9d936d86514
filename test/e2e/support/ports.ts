// Ports for programs that cannot be told to take any free one. A port that the system chose could go to another process
// before its program binds it, or while that program is down. So ours are below the range from which systems choose.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, Server } from 'node:net';

const FIRST = 20_000;
const COUNT = 6000;

/** For each port of ours we keep a twin bound, which tells other processes that the port is taken. */
const twins: Server[] = [];
// The bench uses this file too, without Jest.
globalThis.afterAll?.(() => twins.forEach((twin) => twin.close()));

async function listenOn(port: number): Promise<Server | undefined> {
  const server = createServer().listen(port, '127.0.0.1').unref();
  try {
    await once(server, 'listening');
    return server;
  } catch (error: any) {
    if (error.code === 'EADDRINUSE') return undefined;
    throw error;
  }
}

export async function reservePort(): Promise<number> {
  const start = randomInt(COUNT);
  for (let step = 0; step < COUNT; step++) {
    const port = FIRST + ((start + step) % COUNT);
    const twin = await listenOn(port + COUNT);
    if (!twin) continue;
    twins.push(twin);
    const probe = await listenOn(port);
    if (!probe) continue;
    await once(probe.close(), 'close');
    return port;
  }
  throw new Error(`No port from ${FIRST} to ${FIRST + COUNT - 1} is free.`);
}

export const reservePorts = (count: number) => Promise.all(Array.from({ length: count }, reservePort));
