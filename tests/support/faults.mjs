// Things that go wrong: damage to the store, a clock that jumps, and processes that are left behind.

import assert from 'node:assert/strict';
import { closeSync, existsSync, globSync, openSync, readdirSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { profilesIn } from './apps.mjs';
import { survivors } from './processes.mjs';
import { openStore } from './store.mjs';
import { until } from './until.mjs';

export const PAGE_BYTES = 16 * 1024;

export function overwrite(file, position, bytes) {
  const descriptor = openSync(file, 'r+');
  writeSync(descriptor, bytes, 0, bytes.length, position);
  closeSync(descriptor);
}

/** Where a table's first page lies in the store's file, once the log has been moved into that. */
export function tableAt(box, name) {
  const store = openStore(box);
  store.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  const { rootpage } = store.prepare('SELECT rootpage FROM sqlite_schema WHERE name = ?').get(name);
  store.close();
  return (rootpage - 1) * PAGE_BYTES;
}

/** The folders that damaged stores were moved to, oldest first. */
export function setAside(box) {
  const folder = join(box.orielHome, 'damaged');
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.sort().map((name) => join(folder, name));
}

/** Variables under which a process reads its wall clock's offset from `file`, in seconds such as `+3600`. */
export function fakedClock(file) {
  const [library] = globSync('/usr/lib{,64,/*-linux-*}/faketime/libfaketimeMT.so.1');
  assert(library, "install libfaketime, which is Debian's package `faketime`");
  return {
    LD_PRELOAD: library,
    FAKETIME_TIMESTAMP_FILE: file,
    FAKETIME_NO_CACHE: '1',
    FAKETIME_DONT_FAKE_MONOTONIC: '1',
    NO_FAKE_STAT: '1',
  };
}

/** Waits until none of a `processTree` runs, and the sandbox holds no browser profile. */
export const allGone = (box, tree) =>
  until(
    () => `the end of ${survivors(tree).map(({ pid }) => pid)} and ${profilesIn(box.dir)}`,
    () => !survivors(tree).length && !profilesIn(box.dir).length,
  );
