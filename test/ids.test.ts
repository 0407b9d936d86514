import { readdirSync, readFileSync } from 'node:fs';
import { CHECK_IDS } from '../lib/deploy/lookup/check-records';
import { WARNING_IDS } from '../lib/model/warning';

test('some test names each check and each warning', () => {
  const files = readdirSync('test', { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
  const words = new Set(files.flatMap((file) => readFileSync(`test/${file}`, 'utf8').split(/[^\w-]+/)));
  expect([...CHECK_IDS, ...WARNING_IDS].filter((id) => !words.has(id))).toEqual([]);
});
