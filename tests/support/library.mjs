// Sessions with the example server that has two releases.

import { join } from 'node:path';
import { connect } from './clients.mjs';
import { NODE, ROOT } from './paths.mjs';
import { tapped } from './sandbox.mjs';

export const library = (release = 1) => [NODE, join(ROOT, 'examples/servers/library.ts'), String(release)];
export const PASSWORD = 'correct-horse-battery';

const VISIT = [
  ['find', { title: 'Emma' }],
  ['find', { title: 'Ulysses', shelf: 'fiction' }],
  ['account', { reader: 'ada' }],
  ['account', { reader: 'bob', password: PASSWORD }],
  ['lend', { title: 'Emma' }],
];

/** Records a client that lists the tools and makes these calls. Returns their results. */
export async function visit(box, release, calls = VISIT, kind = 'v1') {
  const client = await connect(box, kind, tapped(library(release)));
  await client.listTools();
  const results = [];
  for (const [name, args] of calls) results.push(await client.callTool(name, args));
  await client.close();
  return results;
}
