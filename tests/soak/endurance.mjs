// Twenty taps, a proxy, a server and five panels share one store. SOAK_MINUTES sets for how long.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { BROWSER, panelOf, profilesIn, published } from '../support/apps.mjs';
import { launchBrowser, newPage, rows } from '../support/panel.mjs';
import { survivors } from '../support/processes.mjs';
import * as http from '../support/proxy.mjs';
import { seeded } from '../support/random.mjs';
import { initialize, tapPuppet, toolCall } from '../support/rpc.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { startServe } from '../support/serve.mjs';
import { fileBytes, MIB, only, sessions, storeFile } from '../support/store.mjs';
import { until } from '../support/until.mjs';

const RUN_MS = Number(process.env.SOAK_MINUTES ?? 30) * 60_000;
const TAPS = 20;
const VIEWS = ['', 'view=timeline', 'view=waterfall', 'view=overview', 'view=problems'];
const SAMPLES = 30;
/** How far the last third of the run may lie above the middle third: MiB, or a count. */
const GROWTH = { tap: 1.5, proxy: 3, serve: 12, heap: 8, files: 8, nodes: 1500 };
const random = seeded(11);

const LARGEST = 400_000;
const usualSize = () => random.below(random.below(200) ? (random.below(10) ? 300 : 8000) : LARGEST);
const payload = (bytes = usualSize()) => `é😀 "${'lorem ip'.repeat(bytes / 8)}"`;

/** Each party has `call()`, which makes one, and `wire()`, the frames that crossed each channel. */
async function stdioParty(box, name) {
  const tap = await tapPuppet(box, { flags: ['--name', name] });
  const sent = [];
  const send = (text) => sent.push(text) && tap.write(text);
  send(initialize());
  // Its buffers grow to fit the largest frame, which is no leak.
  send(toolCall(1, 'echo', { text: payload(LARGEST) }));
  return {
    name,
    process: tap,
    call() {
      const slow = random.below(20) === 0;
      send(
        toolCall(
          sent.length,
          ...(slow ? ['wait', { ms: random.below(3000) }] : ['echo', { text: payload() }]),
        ),
      );
    },
    stop: async () => assert.deepEqual(await tap.end(), { code: 0, signal: null }),
    wire: () => ({ client: sent, server: tap.stdout.split(/(?<=\n)/), stderr: [`ready ${tap.serverPid}\n`] }),
  };
}

async function httpParty(box) {
  const wire = { client: [], server: [] };
  const mock = await http.serveMock(box, ({ response, message }) => {
    const result = http.resultFor(message, { content: [{ type: 'text', text: payload() }] });
    wire.server.push(JSON.stringify(result));
    mock.seen.length = 0;
    if (message.id % 2) http.sendJson(response, result);
    else response.writeHead(200, http.EVENT_STREAM).end(http.sseEvent(result));
  });
  const { url, process, stop } = await http.startProxy(box, mock.url, ['--name', 'proxy']);
  async function call() {
    const body = JSON.stringify(http.modernCall(wire.client.length, 'echo'));
    wire.client.push(body);
    assert((await http.send(url, { body })).text.includes(wire.server.at(-1)));
  }
  return { name: 'proxy', process, call, stop, wire: () => wire };
}

function postingParty(server) {
  const wire = { client: [], server: [] };
  const post = async (items) => assert.equal((await server.post('events', items)).status, 200);
  async function call() {
    const request = http.rpc(wire.client.length, 'tools/call', { name: 'echo', arguments: {} });
    const frames = Object.entries({ client: request, server: http.resultFor(request, { text: payload() }) });
    for (const [from, message] of frames) wire[from].push(JSON.stringify(message));
    await post(frames.map(([from, message]) => ({ session: 'a', server: 'serve', from, message })));
  }
  const stop = () => post({ session: 'a', type: 'session:end' });
  return { name: 'serve', process: server.process, call, stop, wire: () => wire };
}

async function openTabs(box) {
  const browser = await launchBrowser();
  box.defer(() => browser.close());
  const tabs = [];
  for (const view of VIEWS) {
    const page = await newPage(box, browser, { viewport: { width: 1000, height: 600 } });
    await page.goto((await box.text('open', '--no-open')).match(/http\S+/)[0]);
    await page.getByRole('navigation', { name: 'Views' }).waitFor();
    await page.evaluate((hash) => Object.assign(location, { hash }).hash, `run=all&${view}`);
    tabs.push({ name: view || 'view=stream', page, devtools: await page.context().newCDPSession(page) });
  }
  return tabs;
}

/** Each figure under the name `KIND of WHAT`. Mapped files are left out: the kernel takes them back at will. */
async function measure(box, parties, tabs) {
  const sample = {};
  for (const { name, process } of parties) {
    const [, kilobytes] = readFileSync(`/proc/${process.pid}/status`, 'utf8').match(/RssAnon:\s*(\d+)/);
    sample[`${name.split('-')[0]} of ${name}`] = kilobytes / 1024;
    sample[`files of ${name}`] = (await box.run(['ls', `/proc/${process.pid}/fd`])).stdout.split('\n').length;
  }
  for (const { name, devtools } of tabs) {
    await devtools.send('HeapProfiler.collectGarbage');
    sample[`heap of ${name}`] = (await devtools.send('Runtime.getHeapUsage')).usedSize / MIB;
    sample[`nodes of ${name}`] = (await devtools.send('Memory.getDOMCounters')).nodes;
  }
  return sample;
}

async function assertStored(box, { name, wire }) {
  const session = only(await sessions(box, `server:${name}`));
  const expected = { status: 'ended', calls: wire().client.length, failures: 0, missedFrames: 0 };
  assert.partialDeepStrictEqual(session, expected);
  const frames = await box.json('frames', session.id, '--reveal');
  assert(
    frames.every(({ number }, index) => number === index + 1),
    `${name} has a gap`,
  );
  for (const [channel, sent] of Object.entries(wire())) {
    const stored = frames.filter((frame) => frame.channel === channel).map(({ text }) => text);
    assert.equal(stored.length, sent.length, `${channel} frames of ${name}`);
    const wrong = stored.findIndex((text, index) => text !== sent[index]);
    assert.equal(wrong, -1, `${channel} frame ${wrong} of ${name} differs`);
  }
  return frames.length;
}

test(`${TAPS} taps, a proxy, a server and ${VIEWS.length} panels: flat memory, and every frame stored`, async (t) => {
  const box = sandbox(t, { ORIEL_BROWSER: BROWSER });
  const server = await startServe(box, [], { env: { TMPDIR: box.dir } });
  const ended = new Set();
  const events = new WebSocket(`${server.url.replace('http', 'ws')}events?after=0`, { headers: server.auth });
  events.onmessage = ({ data }) => JSON.parse(data).type === 'tool:end' && ended.add(JSON.parse(data).call);
  box.defer(() => events.close());

  const taps = [];
  for (let index = 0; index < TAPS; index++) taps.push(await stdioParty(box, `tap-${index}`));
  const parties = [...taps, await httpParty(box), postingParty(server)];
  const tabs = await openTabs(box);

  const end = performance.now() + RUN_MS;
  async function repeat(work, pauseMs) {
    for (let count = 0; performance.now() < end && !t.signal.aborted; count++) {
      await work(count);
      await sleep(Math.max(0, Math.min(pauseMs(), end - performance.now())));
    }
  }
  async function render(count) {
    const args = { panelPath: panelOf(published('basic-vanillajs')), fixture: { time: `t${count}.` } };
    const { text } = await server.post('api/tools/render_panel', args);
    assert(text.includes(`t${count}.`), text.slice(0, 500));
  }
  const samples = [];
  let largestLog = 0;
  async function sample() {
    samples.push(await measure(box, parties, tabs));
    largestLog = Math.max(largestLog, fileBytes(`${storeFile(box)}-wal`));
  }
  // An agent calls in bursts, and then thinks.
  const pause = () => (random.below(4) ? random.below(200) : random.below(24_000));
  await Promise.all([
    ...parties.map(({ call }) => repeat(() => call(), pause)),
    repeat(render, () => RUN_MS / 15),
    repeat(sample, () => RUN_MS / SAMPLES),
  ]);

  const third = Math.floor(samples.length / 3);
  const grown = Object.keys(samples[0]).filter((name) => {
    const median = (some) => some.map((it) => it[name]).sort((a, b) => a - b)[third >> 1];
    const [early, middle, late] = [0, third, samples.length - third].map((start) =>
      median(samples.slice(start, start + third)),
    );
    t.diagnostic(`${name}: ${[early, middle, late].map((value) => +value.toFixed(1)).join(', ')}`);
    return late - middle > GROWTH[name.split(' ')[0]];
  });

  const tree = parties.flatMap(({ process }) => box.watch(process.pid));
  await Promise.all(parties.map(({ stop }) => stop()));
  const last = await stdioParty(box, 'tap-last');
  await last.stop();
  await rows(tabs[0].page, 'tap-last').first().waitFor();
  let frames = 0;
  for (const party of parties) frames += await assertStored(box, party);
  const requests = [...parties, last].flatMap(({ wire }) => wire().client);
  const toolCalls = requests.filter((text) => text.includes('tools/call')).length;
  await until(
    () => `${toolCalls} events, with ${ended.size} so far`,
    () => ended.size === toolCalls,
  );
  t.diagnostic(`${toolCalls} calls, ${frames} frames, largest log ${(largestLog / MIB).toFixed(1)} MiB`);

  server.process.kill('SIGTERM');
  await until('everything to end', () => !survivors(tree).length && !profilesIn(box.dir).length);
  for (const tap of taps) assert.equal(tap.process.stderr, tap.wire().stderr[0]);
  assert.deepEqual(grown, []);
  assert(largestLog < 64 * MIB, `the log reached ${largestLog} bytes`);
});
