// What the tap adds to a server's start. The server is `cat`, so that its own start hides nothing.

import { once } from 'node:events';
import { initialize } from '../tests/support/rpc.mjs';
import { tapped, withSandbox } from '../tests/support/sandbox.mjs';
import { figure, median, printTable, printTargets } from './support/report.mjs';

const STARTS = 101;

async function firstAnswerMs(box, command) {
  const began = performance.now();
  const server = box.spawn(command);
  server.write(initialize());
  await Promise.race([
    once(server.child.stdout, 'data'),
    server.closed.then(() => Promise.reject(new Error(`no answer: ${server.stderr}`))),
  ]);
  const ms = performance.now() - began;
  await server.end();
  return ms;
}

const times = { direct: [], existing: [], missing: [] };
await withSandbox(async (box) => {
  await firstAnswerMs(box, tapped(['cat']));
  for (let start = 0; start < STARTS; start++) {
    times.direct.push(await firstAnswerMs(box, ['cat']));
    times.existing.push(await firstAnswerMs(box, tapped(['cat'])));
    times.missing.push(await withSandbox((fresh) => firstAnswerMs(fresh, tapped(['cat']))));
  }
});

const [direct, existing, missing] = [times.direct, times.existing, times.missing].map(median);
printTable([
  [`spawn to first answer, median of ${STARTS}`, ''],
  ['direct', figure(direct, ' ms')],
  ['through the tap', figure(existing, ' ms')],
  ['through the tap, with no store yet', figure(missing, ' ms')],
]);
printTargets([
  { name: 'added to a start', value: existing - direct, unit: ' ms', atMost: 5 },
  { name: 'added to the first start', value: missing - direct, unit: ' ms', atMost: 5 },
]);
