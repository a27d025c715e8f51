// Lines to a child that must get them all, from a program that must never wait for it and may be killed at any
// moment. crates/traffic/src/intercept/spool.rs is the other end, and removes each file as it gets to it.

import { closeSync, existsSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { performance } from 'node:perf_hooks';
import type { Writable } from 'node:stream';

const FILE_BYTES = 4 << 20;
/** Beyond so many, a child that has stopped reading would fill the disk. */
const MAX_UNREAD_FILES = 64;
/** The child goes on reading for longer than this after a ring. */
const RING_EVERY_MS = 50;

export class Spool {
  readonly #folder: string;
  readonly #bell: Writable;
  #file: number | undefined;
  #files = 0;
  #size = 0;
  #wasFull = false;
  #rungAt = -Infinity;

  constructor(folder: string, bell: Writable) {
    this.#folder = folder;
    this.#bell = bell;
  }

  get isFull(): boolean {
    this.#wasFull &&= existsSync(join(this.#folder, `${this.#files - MAX_UNREAD_FILES}`));
    return this.#wasFull;
  }

  /** Throws if the disk does not take the lines. */
  write(lines: string): void {
    if (this.#file === undefined || this.#size >= FILE_BYTES) {
      this.close();
      this.#file = openSync(join(this.#folder, `${this.#files++}`), 'wx', 0o600);
      [this.#size, this.#wasFull] = [0, true];
    }
    const written = writeSync(this.#file, lines);
    if (written < Buffer.byteLength(lines)) writeFileSync(this.#file, Buffer.from(lines).subarray(written));
    this.#size += written;
    if (performance.now() - this.#rungAt >= RING_EVERY_MS) this.ring();
  }

  /** Has the child read now. */
  ring(): void {
    this.#rungAt = performance.now();
    if (this.#bell.writable) this.#bell.write('\n');
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }
}
