// The store under many writers, when it cannot be written, and when it is too big.

import assert from 'node:assert/strict';
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { ORIEL } from './support/paths.mjs';
import { ask, initialize, tapPuppet, toolCall } from './support/rpc.mjs';
import { sandbox, withSandbox } from './support/sandbox.mjs';
import {
  calls,
  endedSession,
  MIB,
  only,
  openStore,
  record,
  recordedCall,
  recordTogether,
  sessions,
  storeBytes,
  storeFiles,
  storeHolds,
} from './support/store.mjs';
import { until } from './support/until.mjs';

const KILOBYTE = 'lorem ip'.repeat(128);
/** With `KILOBYTE` each way, this many calls make a session of over 1 MiB. */
const CALLS_PER_MIB = 512;

const snapshot = (box) => storeFiles(box).map((file) => [file, readFileSync(file)]);
const names = async (box) => (await sessions(box)).map(({ server }) => server);

function assertOneLine(stderr, cause) {
  assert.match(stderr, /^oriel[^\n]+\n$/);
  assert.match(stderr, cause);
}

test('twenty taps that start together on a missing store lose nothing', async () => {
  for (let round = 0; round < 3; round++) await withSandbox((box) => recordTogether(box, 20, 25));
});

test('only the owner can read the store, whatever the umask', async (t) => {
  const box = sandbox(t);
  const before = process.umask(0);
  const tap = await tapPuppet(box).finally(() => process.umask(before));
  await ask(tap, initialize());
  await recordedCall(box);
  const paths = ['.', ...readdirSync(box.orielHome, { recursive: true })];
  assert(paths.some((path) => path.endsWith('-wal')));
  for (const path of paths) {
    const about = statSync(join(box.orielHome, path));
    assert.equal((about.mode & 0o777).toString(8), about.isDirectory() ? '700' : '600', path);
  }
});

describe('traffic flows, with one line on stderr, when the store', () => {
  test('is read-only', async (t) => {
    const box = sandbox(t);
    await record(box, 1);
    // Modes do not bind root, so its tap runs as nobody, from a copy that nobody can reach.
    const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
    copyFileSync(ORIEL, box.path('copy'));
    chmodSync(box.dir, 0o755);
    for (const file of storeFiles(box)) chmodSync(file, 0o444);
    chmodSync(box.orielHome, 0o555);
    box.defer(() => chmodSync(box.orielHome, 0o700));

    const wrap = ([, ...args]) => [box.path('copy'), ...args];
    const stderr = await record(box, 20 * CALLS_PER_MIB, { text: KILOBYTE, wrap, ...user });
    assertOneLine(stderr, /read-?only|permission denied/i);
  });

  test('cannot be made', async (t) => {
    const box = sandbox(t);
    writeFileSync(box.orielHome, 'a file in the way');
    assertOneLine(await record(box, 1000), new RegExp(box.orielHome));
  });

  test('is full; the session counts what it missed', async (t) => {
    const box = sandbox(t);
    const count = 20 * CALLS_PER_MIB;
    const wrap = (command) => ['sh', '-c', 'ulimit -f 4096; exec "$@"', 'sh', ...command];
    assertOneLine(await record(box, count, { text: KILOBYTE, wrap }), /full|too large|I\/O/i);

    const { frames, missedFrames, exitCode } = await endedSession(box);
    assert(missedFrames > 0);
    assert.deepEqual([frames + missedFrames, exitCode], [2 * count, 0]);
    assert.equal((await box.json('frames', 'last')).length, frames);
    assert.match(await box.text('sessions'), /missed/);
  });

  test('stays locked; recording resumes once it is free', async (t) => {
    const box = sandbox(t);
    const tap = await tapPuppet(box);
    await ask(tap, initialize());
    await recordedCall(box, 'status:ok');
    const other = openStore(box);
    box.defer(() => other.close());

    other.exec('BEGIN IMMEDIATE');
    await ask(tap, toolCall(1, 'echo', { text: 'during' }));
    await tap.waitFor(/locked/);
    // More than any queue holds.
    for (let id = 2; id < 12; id++) await ask(tap, toolCall(id, 'large', { bytes: 4 * MIB }));
    other.exec('ROLLBACK');
    await until('the missed frames to be marked', async () => only(await sessions(box)).missedFrames);
    await tap.end(toolCall(99, 'echo', { text: 'after' }));

    assertOneLine(tap.stderr.replace(/^ready \d+\n/, ''), /locked/);
    const { frames, missedFrames } = await endedSession(box);
    assert.equal(frames + missedFrames, 2 * 13 + 1, 'thirteen calls and a line of stderr');
    assert.equal(only(await calls(box, 'tool:echo', 'after')).status, 'ok');
  });

  test('is locked from start to end; the session is added later, with what it missed', async (t) => {
    const box = sandbox(t);
    await record(box, 1);
    const other = openStore(box);
    other.exec('BEGIN IMMEDIATE');
    const stderr = await record(box, 50, { name: 'shut-out' }).finally(() => other.close());
    assertOneLine(stderr, /locked/);
    assert.partialDeepStrictEqual(only(await sessions(box, 'server:shut-out')), {
      status: 'ended',
      frames: 0,
      missedFrames: 100,
    });
  });

  test('is locked until the client kills the tap; the session is still added', async (t) => {
    const box = sandbox(t);
    await record(box, 1);
    const other = openStore(box);
    other.exec('BEGIN IMMEDIATE');
    const tap = await tapPuppet(box, { flags: ['--name', 'killed'] });
    // Only live/ is read: closing any descriptor of the store would drop this process's lock on it.
    const notes = () => storeFiles(box).filter((file) => file.includes('/live/'));
    await until('a note beside the store', () =>
      notes().some((file) => readFileSync(file).includes('"killed"')),
    );
    tap.kill('SIGKILL');
    await tap.exited;
    other.close();
    assert.equal(only(await sessions(box, 'server:killed')).status, 'ended');
  });

  test('is from a newer Oriel; nothing touches it', async (t) => {
    const box = sandbox(t);
    await record(box, 1);
    const newer = openStore(box);
    newer.exec('PRAGMA user_version = 9999');
    newer.close();
    const before = snapshot(box);

    assertOneLine(await record(box, 1000), /newer Oriel/);
    for (const command of [['calls'], ['sessions'], ['pin', '1'], ['prune', 'session:1']]) {
      const { code, stderr } = await box.oriel(command);
      assert.equal(code, 2, command[0]);
      assert.match(stderr, /newer Oriel/);
    }
    assert.deepEqual(snapshot(box), before);
  });

  test("is another program's database; nothing touches it", async (t) => {
    const box = sandbox(t);
    mkdirSync(box.orielHome);
    const other = openStore(box);
    other.exec('CREATE TABLE notes (text)');
    other.close();
    const before = snapshot(box);
    assertOneLine(await record(box, 1000), /not a database of Oriel's/);
    assert.deepEqual(snapshot(box), before);
  });
});

test('a lock that is let go in time loses nothing', async (t) => {
  const box = sandbox(t);
  await record(box, 1);
  const other = openStore(box);
  other.exec('BEGIN IMMEDIATE');
  setTimeout(() => other.close(), 700);
  assert.equal(await record(box, 10 * CALLS_PER_MIB, { name: 'patient', text: KILOBYTE }), '');
  assert.partialDeepStrictEqual(only(await sessions(box, 'server:patient')), {
    frames: 20 * CALLS_PER_MIB,
    missedFrames: 0,
  });
});

test('a reader that waits on its pager holds no transaction', async (t) => {
  const box = sandbox(t);
  await record(box, 20_000);
  for (const command of [['calls', '--json'], ['frames', 'last', '--json'], ['export']]) {
    const reader = box.spawn(['sh', '-c', '"$@" | { head -c 1; sleep 600; }', 'sh', ORIEL, ...command]);
    await reader.waitFor(/\{/);
  }
  await record(box, 10);
  const other = openStore(box);
  box.defer(() => other.close());
  assert.equal(other.prepare('PRAGMA wal_checkpoint(TRUNCATE)').get().busy, 0);
});

test("another program's open read transaction neither stops the wire nor loses frames", async (t) => {
  const box = sandbox(t);
  await record(box, 1);
  const other = openStore(box);
  box.defer(() => other.close());
  other.exec('BEGIN; SELECT count(*) FROM entries');
  // Well past the size at which writers wait for readers to let go of the log.
  assert.equal(await record(box, 400, { text: KILOBYTE.repeat(100) }), '');
  assert.equal((await calls(box, 'last', 'status:ok')).length, 400);
});

describe('ORIEL_MAX_STORE', () => {
  const LIMIT = 6 * MIB;

  test('drops the oldest sessions, but never pinned or imported ones', async (t) => {
    const box = sandbox(t, { ORIEL_MAX_STORE: '6MiB' });
    await withSandbox(async (elsewhere) => {
      await record(elsewhere, 5, { name: 'imported' });
      await elsewhere.text('export', '--out', box.path('export.jsonl'));
    });
    await box.text('import', box.path('export.jsonl'));
    await record(box, CALLS_PER_MIB, { name: 'pinned', text: KILOBYTE });
    await box.text('pin', String(only(await sessions(box, 'server:pinned')).id));
    const later = Array.from({ length: 10 }, (_, i) => `later-${i}`);
    for (const name of later) await record(box, CALLS_PER_MIB, { name, text: KILOBYTE });

    const [imported, pinned, ...kept] = await names(box);
    assert.deepEqual([imported, pinned], ['imported', 'pinned']);
    assert(kept.length >= 2 && kept.length < later.length, `kept: ${kept}`);
    assert.deepEqual(kept, later.slice(-kept.length));
    assert(storeBytes(box) <= LIMIT * 1.05, `${storeBytes(box)} bytes`);
    for (const name of ['pinned', ...kept]) {
      assert.equal((await calls(box, `server:${name}`, 'status:ok')).length, CALLS_PER_MIB, name);
    }
    assert.match(await box.text('sessions'), /6(\.0)? MiB/);
  });

  test('keeps the newest traffic even when pinned sessions fill it', async (t) => {
    const box = sandbox(t);
    await record(box, 8 * CALLS_PER_MIB, { name: 'pinned', text: KILOBYTE });
    await box.text('pin', 'last');
    await record(box, 20, { name: 'fresh', env: { ORIEL_MAX_STORE: '6MiB' } });
    assert.equal((await calls(box, 'server:fresh')).length, 20);
  });

  test('trims the start of a session that alone outgrows it, and says so', async (t) => {
    const box = sandbox(t, { ORIEL_MAX_STORE: '6MiB' });
    const count = 20 * CALLS_PER_MIB;
    assert.equal(await record(box, count, { text: KILOBYTE }), '');
    const { frames, prunedFrames, missedFrames } = await endedSession(box);
    assert(prunedFrames > 0);
    assert.deepEqual([frames + prunedFrames, missedFrames], [2 * count, 0]);
    assert(storeBytes(box) <= LIMIT * 1.05, `${storeBytes(box)} bytes`);
    assert.partialDeepStrictEqual((await calls(box)).at(-1), { rpcId: count, status: 'ok' });
  });
});

describe('prune', () => {
  for (const withLiveTap of [false, true]) {
    test(`gives the space back and overwrites what it deletes${withLiveTap ? ', beside a live tap' : ''}`, async (t) => {
      const box = sandbox(t);
      const live = withLiveTap && (await tapPuppet(box, { flags: ['--name', 'live'] }));
      if (live) await ask(live, initialize());
      await record(box, 10, { name: 'before', text: 'worth keeping' });
      await record(box, 8 * CALLS_PER_MIB, { name: 'regretted', text: `best forgotten ${KILOBYTE}` });
      await record(box, 10, { name: 'after', text: 'worth keeping' });
      assert(storeHolds(box, 'best forgotten') && storeBytes(box) > 8 * MIB);

      await box.text('prune', 'server:regretted');
      assert(!storeHolds(box, 'best forgotten') && !storeHolds(box, 'regretted'));
      assert(storeBytes(box) < MIB, `${storeBytes(box)} bytes`);
      assert.equal((await calls(box, 'status:ok', 'worth keeping')).length, 20);
      if (live) {
        await live.end(toolCall(1, 'echo', { text: 'still here' }));
        assert.partialDeepStrictEqual(only(await sessions(box, 'server:live')), {
          calls: 2,
          failures: 0,
          missedFrames: 0,
        });
      }
    });
  }

  test('says that it emptied a live session', async (t) => {
    const box = sandbox(t);
    await ask(await tapPuppet(box), initialize());
    await until('the call', async () => (await calls(box, 'status:ok')).length > 0);
    assert.match(await box.text('prune', '--all'), /Deleted 0 sessions.*\nDeleted what 1 live session had/);
    assert.deepEqual(await calls(box), []);
  });
});
