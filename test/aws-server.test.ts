import { once } from 'node:events';
import { connect } from 'node:net';
import { useAws } from './support/aws-server';

const aws = useAws();

// Karpenter cancels a call whose answer it no longer needs. An error here would fail every scenario of its cluster.
test('the stand-in for AWS outlives a caller that hangs up in the middle of its request', async () => {
  const socket = connect(Number(new URL(aws.url).port), '127.0.0.1');
  socket.end('POST / HTTP/1.1\r\nHost: aws\r\nContent-Length: 100\r\n\r\nAction=').resume();
  await once(socket, 'close');
  expect([aws.calls.length, (await fetch(aws.url)).status]).toEqual([0, 404]);
});
