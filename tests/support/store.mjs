// Looking at what was recorded: through the CLI, and at the store's files.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { echoCalls, MIRROR, mirrored } from './rpc.mjs';
import { tapped } from './sandbox.mjs';
import { until } from './until.mjs';

export const MIB = 2 ** 20;

const oldestFirst = (rows) => rows.toSorted((a, b) => a.id - b.id);
export const calls = async (box, ...filter) => oldestFirst(await box.json('calls', ...filter));
export const sessions = async (box, ...filter) => oldestFirst(await box.json('sessions', ...filter));
export const show = async (box, { id }) => only(await box.json('show', id));

export function only(rows) {
  assert.equal(rows.length, 1, `expected one row: ${JSON.stringify(rows).slice(0, 2000)}`);
  return rows[0];
}

/** The one session in the store, once it has ended. */
export const endedSession = (box) =>
  until('the session to end', async () => {
    const session = only(await sessions(box));
    return session.status === 'ended' && session;
  });

/** The first call that matches, once there is one. */
export const recordedCall = (box, ...filter) =>
  until(`a call with ${filter.join(' ')}`, async () => (await calls(box, ...filter))[0]);

/** The exact bytes of each frame on one channel of the newest session. */
export async function frameBytes(box, channel) {
  return (await box.json('frames', 'last', '--reveal'))
    .filter((frame) => frame.channel === channel)
    .map(({ text, base64 }) => (text === undefined ? Buffer.from(base64, 'base64') : Buffer.from(text)));
}

/** Sends `count` calls through a tap, checks that every answer came back, and returns the tap's stderr. */
export async function record(box, count, { name, text, wrap = (command) => command, ...options } = {}) {
  const input = echoCalls(count, text);
  const command = wrap(tapped(MIRROR, name ? ['--name', name] : []));
  const { code, signal, stdout, stderr } = await box.run(command, { input, ...options });
  assert.deepEqual({ code, signal }, { code: 0, signal: null }, stderr);
  assert(stdout === mirrored(input), 'the answers were changed or lost');
  return stderr;
}

/** Starts `taps` taps at once, and checks that each stored all of its `count` calls. */
export async function recordTogether(box, taps, count, text) {
  const names = Array.from({ length: taps }, (_, i) => `tap-${i}`);
  const complaints = await Promise.all(names.map((name) => record(box, count, { name, text })));
  assert.deepEqual(complaints.filter(Boolean), []);
  const stored = await sessions(box);
  assert.deepEqual(stored.map(({ server }) => server).sort(), names.sort());
  for (const session of stored) {
    assert.partialDeepStrictEqual(session, {
      calls: count,
      frames: 2 * count,
      failures: 0,
      missedFrames: 0,
      exitCode: 0,
    });
  }
}

export const storeFile = (box) => join(box.orielHome, 'recordings.db');
export const openStore = (box, options = {}) =>
  new DatabaseSync(storeFile(box), { timeout: 10_000, ...options });

/** Every file under ORIEL_HOME. */
export const storeFiles = (box) =>
  readdirSync(box.orielHome, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

export const fileBytes = (file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
export const storeBytes = (box) => storeFiles(box).reduce((sum, file) => sum + fileBytes(file), 0);
export const storeHolds = (box, text) => storeFiles(box).some((file) => readFileSync(file).includes(text));
