// Faults at random moments. SOAK_SEED picks other moments, and SOAK_ROUNDS sets how many.
//
// It needs Linux, libfaketime, and `unshare` with the right to make a user namespace.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { BROWSER, panel, renderer, serve } from '../support/apps.mjs';
import { allGone, fakedClock, overwrite, PAGE_BYTES, setAside, tableAt } from '../support/faults.mjs';
import { agentIn, built, filesOf, listen } from '../support/live.mjs';
import { launchBrowser, openPanel, rows, SIGN_IN_LINK } from '../support/panel.mjs';
import { ORIEL, ROOT } from '../support/paths.mjs';
import { killTree, survivors } from '../support/processes.mjs';
import * as http from '../support/proxy.mjs';
import { seeded } from '../support/random.mjs';
import { ask, initialize, line, puppet, tapPuppet, toolCall } from '../support/rpc.mjs';
import { jsonLines, sandbox } from '../support/sandbox.mjs';
import { send, startServe } from '../support/serve.mjs';
import {
  calls,
  fileBytes,
  MIB,
  only,
  openStore,
  record,
  recordedCall,
  sessions,
  storeFile,
} from '../support/store.mjs';
import { until } from '../support/until.mjs';

const ROUNDS = Number(process.env.SOAK_ROUNDS ?? 10);
const SEED = Number(process.env.SOAK_SEED ?? 1);
const KILOBYTE = 'lorem ip'.repeat(128);
const HOUR = 3600;

/** A test whose `round` runs several times, each with random numbers of its own. */
function rounds(name, prepare) {
  test(name, async (t) => {
    const box = sandbox(t, { ORIEL_BROWSER: BROWSER });
    box.env.TMPDIR = box.dir;
    const round = await prepare(box);
    for (let index = 0; index < ROUNDS; index++) await round(seeded(1000 * SEED + index), index);
  });
}

/** The store is sound, no session is left open, and each holds as many frames and calls as it says. */
async function assertSound(box) {
  const listed = await sessions(box);
  const store = openStore(box);
  try {
    assert.deepEqual(Object.values(store.prepare('PRAGMA integrity_check').get()), ['ok']);
    const count = store.prepare(`SELECT
      (SELECT coalesce(sum(last_frame - first_frame + 1), 0) FROM blocks WHERE session = :id) AS frames,
      (SELECT count(*) FROM entries WHERE session = :id AND kind = 0) AS calls`);
    for (const { id, status, frames, calls } of listed) {
      assert.deepEqual({ status, frames, calls }, { status: 'ended', ...count.get({ id }) });
    }
  } finally {
    store.close();
  }
  assert.deepEqual(setAside(box), []);
  return listed;
}

/** Kills a process, and waits for all that it had started. */
async function killAfter(box, ms, { pid }, victim = pid) {
  await sleep(ms);
  const tree = box.watch(pid);
  killTree(tree.filter((it) => it.pid === victim));
  await allGone(box, tree);
}

/** Runs a command for a random part of the time that it takes, by `took`. */
const interrupt = (box, random, took, args) =>
  killAfter(box, random.below(took), box.spawn([ORIEL, ...args]));

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Calls `work` with rising numbers until it fails, or `process` ends. */
async function busy(process, work) {
  for (let count = 1; process.running; count++) await Promise.all([work(count).catch(() => {}), sleep(2)]);
}

describe('SIGKILL', () => {
  for (const victim of ['tap', 'supervisor']) {
    rounds(`of a ${victim} leaves the start of what was sent, and no server`, (box) => async (random) => {
      const tap = await tapPuppet(box, { server: ['sh', '-c', '"$@"; true', 'sh', ...puppet('--stubborn')] });
      await ask(tap, initialize());
      await recordedCall(box, 'is:live');
      const sent = [initialize()];
      const flood = busy(tap, async (id) => {
        sent.push(toolCall(id, 'echo', { text: KILOBYTE.repeat(random.below(50)) }));
        tap.write(sent.at(-1));
      });
      await killAfter(box, random.below(400), tap, tap.tree[victim === 'tap' ? 0 : 1].pid);
      await flood;
      await assertSound(box);
      const frames = (await box.json('frames', 'last', '--reveal')).filter(
        ({ channel }) => channel === 'client',
      );
      assert(sent.join('').startsWith(frames.map(({ text }) => text).join('')));
    });
  }

  rounds('of a proxy frees its port', async (box) => {
    const mock = await http.serveMock(box, http.accept);
    return async (random) => {
      const { url, process } = await http.startProxy(box, mock.url, ['--name', 'kept']);
      const flood = busy(process, (id) => http.send(url, { body: http.modernCall(id, 'echo') }));
      await killAfter(box, random.below(400), process);
      await flood;
      await assertSound(box);
    };
  });

  rounds(
    'of a server loses nothing that it accepted, and leaves no browser',
    (box) => async (random, index) => {
      const server = await startServe(box);
      let accepted = 0;
      const post = async (id) => {
        const item = { session: 'a', server: `s${index}`, from: 'client', message: http.rpc(id, 'ping') };
        accepted += (await server.post('events', item)).json.accepted;
      };
      await post(0);
      const render = () => server.post('api/tools/render_panel', { html: panel('') });
      const work = [busy(server.process, post), busy(server.process, render)];
      await killAfter(box, random.below(3000), server.process);
      await Promise.all(work);
      assert((await assertSound(box)).at(-1).frames >= accepted);
      assert.match((await box.oriel(['open', '--no-open'])).stderr, /no server is running/);
    },
  );

  rounds('of `oriel mcp` leaves no panel in an endless loop', (box) => async (random, index) => {
    const mcp = box.spawn([ORIEL, 'mcp', '--root', ROOT]);
    const args = { html: panel('', 'start = () => { for (;;); }'), runner: index % 2 ? 'chromium' : 'jsdom' };
    mcp.write(
      initialize() + line({ method: 'notifications/initialized' }) + toolCall(1, 'render_panel', args),
    );
    await until('the runner', () => box.watch(mcp.pid).length > 2);
    await killAfter(box, random.below(4000), mcp);
  });

  rounds('of an import, an export or a prune leaves each session whole or says what went', async (box) => {
    await record(box, 3000, { text: KILOBYTE });
    await record(box, 3000, { text: KILOBYTE });
    mkdirSync(box.path('out'));
    const exporting = await timed(() => box.text('export', '-o', 'all.jsonl'));
    const pruning = await timed(() => box.text('prune', '--all'));
    const importing = await timed(() => box.text('import', 'all.jsonl'));
    const all = async () => `session:${(await sessions(box)).map(({ id }) => id)}`;
    return async (random) => {
      await interrupt(box, random, importing, ['import', 'all.jsonl']);
      const frames = (await assertSound(box)).map(({ frames }) => frames);
      assert(frames.length % 2 === 0 && frames.every((count) => count === 6000), `${frames}`);

      await interrupt(box, random, exporting, ['export', '-o', 'out/all.jsonl']);
      await until('the draft to go', () =>
        readdirSync(box.path('out')).every((name) => name === 'all.jsonl'),
      );

      await interrupt(box, random, pruning, ['prune', await all()]);
      const left = await assertSound(box);
      assert(left.every(({ frames, prunedFrames }) => frames + prunedFrames === 6000));
      if (left.length) await box.text('prune', await all());
      await box.text('import', 'all.jsonl');
    };
  });

  rounds('of a migration leaves the older format or the newer', async (box) => {
    const older = () => {
      rmSync(box.orielHome, { recursive: true, force: true });
      mkdirSync(box.orielHome);
      copyFileSync(join(ROOT, 'tests/samples/store-1.db'), storeFile(box));
    };
    older();
    const expected = await calls(box);
    older();
    const took = await timed(() => calls(box));
    return async (random) => {
      older();
      const reader = box.spawn([ORIEL, 'calls']);
      await sleep(random.below(took));
      reader.kill('SIGKILL');
      await reader.exited;
      assert.deepEqual(await calls(box), expected);
      await assertSound(box);
    };
  });
});

test('on a full disk traffic flows, every command says why it fails, and recording resumes with room', async (t) => {
  const box = sandbox(t);
  mkdirSync(box.orielHome);
  // The disk exists for this process alone, and for those that join it.
  const mount = `mount -t tmpfs -o size=24m tmpfs "$ORIEL_HOME" && echo mounted && exec cat`;
  const holder = box.spawn(['unshare', '--map-root-user', '--mount', 'sh', '-c', mount]);
  await holder.waitFor(/^mounted/);
  const inside = ['nsenter', `--target=${holder.pid}`, '--user', '--mount', '--preserve-credentials'];
  const spawn = box.spawn.bind(box);
  box.spawn = (command, options) => spawn([...inside, `--wd=${box.dir}`, ...command], options);
  const fill = () => box.run(['sh', '-c', 'head -c 25m /dev/zero > "$ORIEL_HOME/filler"']);
  const free = () => box.run(['rm', join(box.orielHome, 'filler')]);
  const FULL = /disk is full|No space left/;

  await fill();
  assert.match(await record(box, 10), FULL);
  await free();
  await record(box, 2000, { name: 'before', text: KILOBYTE });
  await box.text('export', '-o', box.path('before.jsonl'));
  await fill();
  assert.match(await record(box, 10), FULL);
  for (const args of [
    ['import', box.path('before.jsonl')],
    ['prune', '--all'],
    ['serve', '--port=0', '--no-open'],
  ]) {
    const { code, stderr } = await box.oriel(args);
    assert.deepEqual([code, FULL.test(stderr)], [2, true], `${args}: ${stderr}`);
  }
  await free();

  const tap = await tapPuppet(box, { flags: ['--name', 'live'] });
  await ask(tap, initialize());
  await recordedCall(box, 'server:live', 'status:ok');
  await fill();
  for (let id = 1; id <= 5; id++) await ask(tap, toolCall(id, 'large', { bytes: MIB }));
  await tap.waitFor(FULL);
  assert.equal((await calls(box, 'server:before')).length, 2000);
  await free();
  await until('the missed frames', async () => only(await sessions(box, 'server:live')).missedFrames);
  await tap.end(toolCall(6, 'echo', { text: 'after' }));
  const { frames, missedFrames } = only(await sessions(box, 'server:live'));
  assert.equal(frames + missedFrames, 2 * 7 + 1, 'seven calls and a line of stderr');
  assert.equal(only(await calls(box, 'after')).status, 'ok');
  assert.deepEqual(await sessions(box, 'is:imported'), []);
});

describe('a store is never deleted, and recording goes on, after', () => {
  const somewhere = (random, file) => random.below(fileBytes(file));
  for (const [name, damage] of Object.entries({
    'damage to its header': (random, file) => overwrite(file, 0, random.bytes(16 + random.below(200))),
    'damage to its pages': (random, file) =>
      overwrite(file, somewhere(random, file), random.bytes(8 * PAGE_BYTES)),
    'the loss of its end': (random, file) => truncateSync(file, 100 + somewhere(random, file)),
    'damage to its log': (random, file) =>
      overwrite(`${file}-wal`, somewhere(random, `${file}-wal`), random.bytes(PAGE_BYTES)),
    "the loss of its log's end": (random, file) =>
      truncateSync(`${file}-wal`, somewhere(random, `${file}-wal`)),
    'the loss of its log': (_, file) => rmSync(`${file}-wal`),
  })) {
    rounds(name, (box) => async (random, index) => {
      rmSync(box.orielHome, { recursive: true, force: true });
      await record(box, 300, { name: 'old', text: KILOBYTE });
      const taps = await Promise.all([1, 2, 3].map(() => tapPuppet(box, { flags: ['--name', 'live'] })));
      const talk = (id, text) => Promise.all(taps.map((tap) => ask(tap, toolCall(id, 'echo', { text }))));
      await talk(1, 'before');
      await until('the calls', async () => (await calls(box, 'before', 'status:ok')).length === taps.length);
      // Every other round, the damage comes while nothing runs.
      if (index % 2) for (const tap of taps.splice(0)) await killAfter(box, 0, tap);
      damage(random, storeFile(box));

      for (const [id, args] of [['sessions'], ['export'], ['stats'], ['calls', 'lorem']].entries()) {
        const [{ code, stderr }] = await Promise.all([box.oriel(args), talk(id + 2, 'during')]);
        assert(code === 0 || (code === 2 && /damaged/.test(stderr)), `round ${index}, ${args}: ${stderr}`);
      }
      await talk(9, 'after');
      for (const tap of taps) assert.equal((await tap.end()).code, 0);
      await record(box, 5, { name: 'new', text: 'after' });
      const { stdout, stderr } = await box.oriel(['calls', 'server:new', 'status:ok', '--json']);
      assert.equal(jsonLines(stdout).length, 5, `round ${index}: ${stderr}`);
      assert(setAside(box).length <= 1, `round ${index}: ${setAside(box)}`);
      for (const folder of setAside(box))
        assert(fileBytes(join(folder, 'recordings.db')) && stderr.includes(folder));
    });
  }
});

test('an open panel moves on to the store that replaces a damaged one', async (t) => {
  const box = sandbox(t);
  const browser = await launchBrowser();
  box.defer(() => browser.close());
  await record(box, 1, { text: 'earlier' });
  const { page } = await openPanel(box, browser);
  await rows(page, 'earlier').waitFor();
  overwrite(storeFile(box), tableAt(box, 'blocks'), Buffer.alloc(PAGE_BYTES));
  await record(box, 1, { text: 'later' });
  await rows(page, 'later').waitFor();
  assert.deepEqual([await rows(page, 'earlier').count(), setAside(box).length], [0, 1]);
});

describe('a browser', () => {
  const commandOf = ({ pid }) =>
    spawnSync('ps', ['-ww', '-o', 'args=', '-p', pid], { encoding: 'utf8' }).stdout;
  const browserOf = (box, pid) => survivors(box.watch(pid)).filter((it) => /^\S*chrom/i.test(commandOf(it)));
  const signal = (processes, name) => {
    assert(processes.length);
    for (const { pid } of survivors(processes)) process.kill(pid, name);
    return processes;
  };
  const FAULTS = {
    'is killed': (browser) =>
      signal(
        browser.filter((it) => !/--type=/.test(commandOf(it))),
        'SIGKILL',
      ),
    freezes: (browser) => signal(browser, 'SIGSTOP'),
    'loses its pages': (browser) =>
      signal(
        browser.filter((it) => /type=renderer/.test(commandOf(it))),
        'SIGKILL',
      ),
    'has its pages frozen': (browser) =>
      signal(
        browser.filter((it) => /type=renderer/.test(commandOf(it))),
        'SIGSTOP',
      ),
  };
  const EXPLAINED = /closed|crashed|stopped (answering|responding)|frozen/;

  for (const [name, fault] of Object.entries(FAULTS)) {
    test(`that ${name} between renders or during one is replaced`, async (t) => {
      const box = sandbox(t);
      const { render, client, pid } = await renderer(box);
      const works = async () => assert.equal((await render({ html: panel('') })).text, 'ready');
      await works();
      await until('the next page', () =>
        browserOf(box, pid).some((it) => /type=renderer/.test(commandOf(it))),
      );
      await sleep(2000);
      const hit = fault(browserOf(box, pid));
      await works();

      const held = await serve(box, () => hit.push(...fault(browserOf(box, pid))));
      const html = panel('', `start = () => fetch('${held.origin}')`);
      const { content } = await client.callTool('render_panel', {
        html,
        csp: { connectDomains: [held.origin] },
      });
      assert.match(content[0].text, EXPLAINED);
      await works();
      await killAfter(box, 0, { pid });
      await allGone(box, hit);
    });

    test(`that ${name} under a live page says so, and opens the next`, async (t) => {
      const box = sandbox(t);
      box.env.TMPDIR = box.dir;
      const url = await listen(box, filesOf(await built()));
      const { client, call, refusal } = await agentIn(box);
      const { pid } = client.sdk.transport;
      for (const isDuringCall of [false, true]) {
        const { page } = await call('open_page', { url });
        const waiting = isDuringCall && refusal('wait_for', { page, condition: 'error', timeoutMs: 30_000 });
        await call('snapshot', { page });
        fault(browserOf(box, pid));
        const said = await (waiting || refusal('snapshot', { page }));
        assert.match(said, EXPLAINED);
      }
      await call('open_page', { url });
      fault(browserOf(box, pid));
      await killAfter(box, 0, { pid });
    });
  }
});

describe('a clock that jumps', () => {
  /** Gives the sandbox's processes a clock of their own, and returns the function that sets it. */
  function clockOf(box) {
    const set = (seconds) => writeFileSync(box.path('clock'), `${seconds < 0 ? '' : '+'}${seconds}\n`);
    set(0);
    Object.assign(box.env, fakedClock(box.path('clock')));
    return set;
  }

  for (const jump of [5 * HOUR, -5 * HOUR]) {
    test(`by ${jump} s changes no duration, order or timeout`, async (t) => {
      const box = sandbox(t);
      const setClock = clockOf(box);
      await record(box, 1, { name: 'earlier' });
      const tap = await tapPuppet(box, { flags: ['--call-timeout', '6s'] });
      await ask(tap, initialize());
      const mock = await http.serveMock(box, () => {});
      const proxy = await http.startProxy(box, mock.url);
      const began = performance.now();
      const answered = http.send(proxy.url, { body: http.modernCall(1, 'hold') });
      tap.write(toolCall(1, 'hold'));
      await until('both calls', async () => (await calls(box, 'tool:hold')).length === 2);
      const bothOpen = performance.now();
      await sleep(500);

      setClock(jump);
      await ask(tap, toolCall(2, 'echo', { text: 'after' }));
      await recordedCall(box, 'after', 'status:ok');
      assert.equal(only(await calls(box, 'server:puppet', 'tool:hold')).status, 'pending');
      await recordedCall(box, 'server:puppet', 'status:timeout');
      const held = performance.now() - bothOpen;
      http.accept(mock.seen[0]);
      await answered;
      await Promise.all([tap.end(toolCall(3, 'release')), proxy.stop()]);
      const took = performance.now() - began;
      for (const { status, durationMs } of await calls(box, 'tool:hold')) {
        assert(status === 'ok' && durationMs > held && durationMs < took, `${status} in ${durationMs} ms`);
      }
      assert.deepEqual(
        (await calls(box, 'server:puppet', 'since:1m', 'tool:*')).map(({ tool }) => tool),
        ['hold', 'echo', 'release'],
      );
      assert.match(only(only(await sessions(box, 'server:puppet')).notes), /clock .* 5 h/);
    });
  }

  test('back leaves the newest run the last, and prunes the oldest session first', async (t) => {
    const box = sandbox(t);
    const setClock = clockOf(box);
    for (const [index, offset] of [-24 * HOUR, 0, -HOUR, -HOUR / 2].entries()) {
      setClock(offset);
      await record(box, 1000, { name: `s${index}`, text: KILOBYTE });
      assert.equal(only(await sessions(box, 'run:last')).server, `s${index}`);
    }
    await box.text('prune', '--max-size', '6MB');
    assert.deepEqual(
      (await sessions(box)).map(({ server }) => server),
      ['s2', 's3'],
    );
  });

  test('makes no sign-in link last longer', async (t) => {
    const box = sandbox(t);
    const setClock = clockOf(box);
    const server = await startServe(box);
    for (const [offset, status] of [
      [HOUR, 401],
      [-HOUR, 401],
      [60, 200],
      [-60, 200],
    ]) {
      setClock(0);
      const link = (await box.text('open', '--no-open')).match(SIGN_IN_LINK)[0].split('=')[1];
      setClock(offset);
      const request = {
        method: 'POST',
        headers: { origin: server.origin, 'content-type': 'application/json' },
      };
      assert.equal(
        (await send(`${server.url}api/panel/sign-in`, { ...request, body: { link } })).status,
        status,
      );
    }
  });
});

test('a port in use is named, and nothing that was started stays', async (t) => {
  const box = sandbox(t);
  const [{ origin }, mock] = [await serve(box, () => {}), await http.serveMock(box, http.accept)];
  const { port } = new URL(origin);
  await record(box, 1);
  const app = ['serve', '--no-open', '--app', mock.origin];
  const devServer = ['--', 'sh', '-c', 'trap "" TERM; exec sleep 600'];
  for (const args of [
    ['proxy', mock.url, '--port', port],
    ['mock', '1', '--port', port],
    ['serve', '--no-open', '--port', port],
    ['serve', '--no-open', '--port', '0', '--devices', port],
    [...app, '--port', port, '--app-port', '0', ...devServer],
    [...app, '--port', '0', '--app-port', port, ...devServer],
  ]) {
    // It returns once nothing holds the command's output open.
    const { code, stderr } = await box.oriel(args);
    assert.deepEqual(
      [code, stderr.includes(port), /in use/.test(stderr)],
      [2, true, true],
      `${args}: ${stderr}`,
    );
  }
  assert.deepEqual(readdirSync(join(box.orielHome, 'hooks')), []);
});
