// Lines to a child that must get them all, from a program that must never wait for it.

import { performance } from 'node:perf_hooks';
import type { Writable } from 'node:stream';
import { setTimeout } from 'node:timers';
import { calendar } from './clock.ts';

/** So many lines in a window go out one by one, which leaves nothing behind in a program that is killed. */
const SINGLE_LINES = 256;
const WINDOW_MS = 1000;
/** Past that rate the writes would show in the program's speed, so lines gather for this long, or to this length. */
const BATCH_MS = 50;
const BATCH_LENGTH = 32 << 10;
/** Beyond this length, a child that has stopped reading would fill the program's memory. */
const MAX_BACKLOG = 256 << 20;

export type Direction = '>' | '<';

/** Its line is put together with the rest of its batch, which costs a fraction of doing so between two messages. */
interface Frame {
  direction: Direction;
  key: number;
  elapsed: number;
  json: string;
}

export class LinePipe {
  readonly #stream: Writable;
  #lines = 0;
  #batch: Frame[] = [];
  #batchLength = 0;
  #wasFull = false;
  #isTimed = false;
  #singlesLeft = 0;
  #windowEnd = 0;
  /** The newest writes, among them all that the system may not have taken yet. */
  #kept: string[] = [];
  #keptLength = 0;

  constructor(stream: Writable) {
    this.#stream = stream;
  }

  /** Writes what is held, and then this. */
  order(json: string): void {
    this.#flush();
    this.#write(`${json}\n`, 1);
  }

  /** Holds a frame until `release`. Throws if there is no room. */
  hold(key: number, direction: Direction, json: string): void {
    this.#wasFull &&= this.#stream.writableLength > MAX_BACKLOG;
    if (this.#wasFull) throw new Error('the recorder fell too far behind');
    this.#batch.push({ direction, key, elapsed: performance.now(), json });
    this.#batchLength += json.length;
  }

  /** Writes now or, in a flood, soon. */
  release(): void {
    if (this.#singlesLeft > 0 || this.#batchLength >= BATCH_LENGTH) {
      this.#singlesLeft--;
      this.#flush();
    } else if (!this.#isTimed) {
      this.#startWindowOrTimer();
    }
  }

  /** What the system may not have taken, after a line that counts the lines before it. */
  rest(): string | undefined {
    this.#flush();
    this.#forgetTaken();
    const text = this.#kept.join('');
    return text ? `${this.#lines - text.split('\n').length + 1}\n${text}` : undefined;
  }

  #flush(): void {
    if (this.#batch.length === 0) return;
    const micros = calendar();
    const lines = this.#batch.map((it) => `${it.direction}${it.key} ${micros(it.elapsed)} ${it.json}\n`);
    this.#batch = [];
    this.#batchLength = 0;
    this.#write(lines.join(''), lines.length);
  }

  #write(text: string, lines: number): void {
    if (!this.#stream.writable) return;
    this.#stream.write(text);
    this.#lines += lines;
    this.#kept.push(text);
    this.#keptLength += text.length;
    this.#wasFull = this.#stream.writableLength > MAX_BACKLOG;
    if (this.#keptLength > 2 * this.#stream.writableLength) this.#forgetTaken();
  }

  #startWindowOrTimer(): void {
    if (performance.now() >= this.#windowEnd) {
      this.#windowEnd = performance.now() + WINDOW_MS;
      this.#singlesLeft = SINGLE_LINES;
      this.#flush();
      return;
    }
    this.#isTimed = true;
    setTimeout(() => {
      this.#isTimed = false;
      this.#flush();
    }, BATCH_MS).unref();
  }

  #forgetTaken(): void {
    let taken = 0;
    for (const { length } of this.#kept) {
      if (this.#keptLength - length < this.#stream.writableLength) break;
      this.#keptLength -= length;
      taken++;
    }
    this.#kept = this.#kept.slice(taken);
  }
}
