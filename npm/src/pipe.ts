// Lines to a child that must get them all, from a program that must never wait for it.

import type { Writable } from 'node:stream';

/** In characters. Beyond this, a child that has stopped reading would fill the program's memory. */
const MAX_BACKLOG = 256 << 20;

export class LinePipe {
  readonly #stream: Writable;
  /** How many lines have been written. */
  #count = 0;
  /** The newest lines, among them all that the system may not have taken yet. */
  #kept: string[] = [];
  #keptLength = 0;

  constructor(stream: Writable) {
    this.#stream = stream;
  }

  get isFull(): boolean {
    return this.#stream.writableLength > MAX_BACKLOG;
  }

  /** Hands the line to the system at once if there is room, so that even a killed program loses nothing. */
  write(line: string): void {
    this.#stream.write(line);
    this.#count++;
    const backlog = this.#stream.writableLength;
    if (backlog === 0 && this.#keptLength === 0) return;
    this.#kept.push(line);
    this.#keptLength += line.length;
    if (this.#keptLength > 2 * backlog) this.#forgetTaken();
  }

  /** What may still be waiting, after a line that counts the lines before it. */
  rest(): string | undefined {
    this.#forgetTaken();
    return this.#kept.length ? `${this.#count - this.#kept.length}\n${this.#kept.join('')}` : undefined;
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
