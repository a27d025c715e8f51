// A damaged or removed store, and what a killed Oriel leaves. tests/soak/faults.mjs has the slow and the random cases.

import assert from 'node:assert/strict';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { BROWSER, commandFlags, profilesIn } from './support/apps.mjs';
import { allGone, overwrite, PAGE_BYTES, setAside, tableAt } from './support/faults.mjs';
import { ORIEL } from './support/paths.mjs';
import { ask, initialize, puppet, tapPuppet, toolCall } from './support/rpc.mjs';
import { jsonLines, sandbox } from './support/sandbox.mjs';
import { startServe, subscribe } from './support/serve.mjs';
import { calls, only, record, recordedCall, sessions, storeFile } from './support/store.mjs';
import { until } from './support/until.mjs';

const JUNK = Buffer.alloc(PAGE_BYTES, 'junk');
const servers = async (box) => (await sessions(box)).map(({ server }) => server);

for (const [name, damage] of Object.entries({
  'its header overwritten': (box) => overwrite(storeFile(box), 0, JUNK),
  'its end cut off': (box) => truncateSync(storeFile(box), 5 * PAGE_BYTES),
})) {
  test(`a store with ${name} is set aside as it is, and no frame is missed`, async (t) => {
    const box = sandbox(t);
    await record(box, 10, { name: 'old' });
    damage(box);
    const damaged = readFileSync(storeFile(box));

    const said = await Promise.all([1, 2, 3].map(() => record(box, 10, { name: 'new' })));
    const folder = only(setAside(box));
    assert.match(said.join(''), /^oriel: the store was damaged/);
    assert(readFileSync(join(folder, 'recordings.db')).equals(damaged));
    assert.deepEqual(
      (await sessions(box)).map(({ server, frames }) => `${server} ${frames}`),
      Array(3).fill('new 20'),
    );
    assert((await box.oriel(['calls'])).stderr.includes(folder));
    assert((await box.text('call', 'list_sessions')).includes(folder));
  });
}

test('a reader that finds damage sets the store aside, and live taps and subscribers move on', async (t) => {
  const box = sandbox(t);
  await record(box, 3, { name: 'old' });
  const tap = await tapPuppet(box, { flags: ['--name', 'live'] });
  await ask(tap, initialize());
  await recordedCall(box, 'server:live', 'status:ok');
  const feed = await subscribe(box, await startServe(box));
  overwrite(storeFile(box), tableAt(box, 'blocks'), JUNK);

  const { code, stderr } = await box.oriel(['frames', '1']);
  const folder = only(setAside(box));
  assert.deepEqual([code, stderr.includes(folder)], [2, true], stderr);
  await tap.end(toolCall(1, 'echo', { text: 'after' }));
  const session = only(await sessions(box));
  assert.partialDeepStrictEqual(session, {
    server: 'live',
    frames: 2,
    missedFrames: 3,
    calls: 1,
    exitCode: 0,
  });
  assert.match(only(session.notes), /set aside/);
  assert.equal(only(await calls(box, 'after')).status, 'ok');
  await feed.until('tool:end', (event) => event.arguments.text === 'after');

  const aside = { env: { ORIEL_HOME: folder } };
  assert.match((await box.oriel(['frames', '1'], aside)).stderr, /the store is damaged/);
  assert.equal(jsonLines((await box.oriel(['sessions', 'server:old', '--json'], aside)).stdout).length, 1);
  assert.match((await box.oriel(['doctor'])).stdout, /the store was damaged/);
});

for (const [name, removed] of Object.entries({ store: storeFile, home: (box) => box.orielHome })) {
  test(`a tap whose ${name} is removed goes on in a new one, beside other sessions`, async (t) => {
    const box = sandbox(t);
    const tap = await tapPuppet(box, { flags: ['--name', 'live'] });
    await ask(tap, initialize());
    await recordedCall(box, 'status:ok');
    rmSync(removed(box), { recursive: true });
    assert.equal(await record(box, 2, { name: 'other' }), '');
    await ask(tap, toolCall(1, 'echo', { text: 'after' }));
    await recordedCall(box, 'after', 'status:ok');
    assert.deepEqual(
      (await sessions(box)).map(({ server, status, calls }) => `${server} ${status} ${calls}`),
      ['other ended 2', 'live live 1'],
    );
    assert.deepEqual(setAside(box), []);
  });
}

test('a killed import is undone, and the files before it stay', async (t) => {
  const box = sandbox(t);
  await record(box, 2, { name: 'whole' });
  await box.text('export', '-o', 'whole.jsonl');
  // Large enough for the import to commit it by itself.
  await record(box, 2, { name: 'part', text: 'a'.repeat(600_000) });
  await record(box, 2, { name: 'part' });
  const lines = (await box.text('export', 'server:part')).split(/(?<=\n)/);
  await box.text('prune', '--all');

  const importing = box.spawn([ORIEL, 'import', 'whole.jsonl', '-']);
  importing.write(lines.slice(0, -1).join(''));
  await until('a part to be stored', async () => (await servers(box)).includes('part'));
  importing.kill('SIGKILL');
  await importing.exited;
  assert.deepEqual(await servers(box), ['whole']);
});

const STUBBORN = `trap '' TERM; (sleep 600) & touch started; wait`;
for (const [name, args] of Object.entries({
  server: ['capture-fixture', ...commandFlags(['sh', '-c', STUBBORN]), '--tool', 'any'],
  build: ['render', '--panel', 'stubborn'],
})) {
  test(`a ${name} that ignores SIGTERM does not outlive a killed Oriel`, async (t) => {
    const box = sandbox(t);
    const panels = { stubborn: { path: 'panel.html', buildCommand: STUBBORN } };
    writeFileSync(box.path('oriel.config.json'), JSON.stringify({ panels }));
    const oriel = box.spawn([ORIEL, ...args]);
    await until(
      () => `the ${name}: ${oriel.stderr}`,
      () => existsSync(box.path('started')),
    );
    const tree = box.watch(oriel.pid);
    oriel.kill('SIGKILL');
    await allGone(box, tree);
  });
}

test("a killed server's dev server and hook are removed", async (t) => {
  const box = sandbox(t);
  const app = await startServe(box);
  const { process } = await startServe(box, [
    '--port',
    '0',
    '--app',
    app.origin,
    '--app-port',
    '0',
    '--',
    ...puppet('--stubborn'),
  ]);
  const hooks = () => readdirSync(join(box.orielHome, 'hooks'));
  assert.equal(hooks().length, 1);
  const tree = box.watch(process.pid);
  process.kill('SIGKILL');
  await allGone(box, tree);
  assert.deepEqual(hooks(), []);
});

test('a profile that nothing owns any more goes with the next browser', async (t) => {
  const box = sandbox(t, { ORIEL_BROWSER: BROWSER });
  mkdirSync(box.path('oriel-browser-left'));
  writeFileSync(box.path('oriel-browser-left/owner'), '1\n');
  await box.oriel(['render', '--html', '<p>'], { env: { TMPDIR: box.dir } });
  assert.deepEqual(profilesIn(box.dir), []);
});
