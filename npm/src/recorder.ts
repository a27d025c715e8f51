// The child `oriel` that records for this process. crates/traffic/src/intercept.rs is the other end.

import type { ChildProcess } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { keepAlive, onJsonLines, spawnOriel } from './binary.ts';
import { timeOf } from './clock.ts';
import { Spool } from './spool.ts';
import type { TrafficEvent } from './types.ts';

/** How long a program that did not ask to flush waits for its last events, and at its exit for the commit. */
const EVENTS_WAIT_MS = 5000;
const EXIT_WAIT_MS = 2000;

export type Direction = '>' | '<';

/** Its line is made as it is written, which is mostly while the peer is at work. */
export interface Frame {
  direction: Direction;
  key: number;
  /** By `performance.now()`. */
  elapsed: number;
  json: string;
}

/** Who is told of one session. */
export interface Subscriber {
  stored(id: number): void;
  heard(event: TrafficEvent, at: number): void;
}

interface Reply {
  stored?: { key: number; id: number };
  event?: { key: number; at: number; event: TrafficEvent };
  done?: number;
  flushed?: number;
}

export function warn(text: string): void {
  process.emitWarning(text, 'OrielWarning');
}

export class Recorder {
  /** By `ORIEL_HOME`, which a test may change as it goes; `null` for a throwaway store. */
  static readonly #running = new Map<string | undefined | null, Recorder>();
  static #watchesExit = false;

  /** The environment in which `oriel` finds this recorder's store. */
  readonly env: NodeJS.ProcessEnv;
  readonly #scratch: string;
  readonly #child: ChildProcess;
  readonly #spool: Spool;
  readonly #forget: () => void;
  readonly #subscribers = new Map<number, Subscriber>();
  readonly #flushes = new Map<number, () => void>();
  #held: Frame[] = [];
  #isReleaseDue = false;
  #lastNumber = 0;
  #hasListeners = false;
  #hasNews = false;
  #isGone = false;

  /** The process's recorder for the user's store, or for a throwaway one. */
  static shared(keeps: boolean): Recorder {
    const store = keeps ? process.env.ORIEL_HOME : null;
    const recorder =
      Recorder.#running.get(store) ?? new Recorder(keeps, () => Recorder.#running.delete(store));
    Recorder.#running.set(store, recorder);
    if (!Recorder.#watchesExit) {
      Recorder.#watchesExit = true;
      process.on('beforeExit', () => {
        for (const each of Recorder.#running.values())
          if (each.#hasListeners && each.#hasNews) each.deliver();
      });
      process.on('exit', () => {
        for (const each of Recorder.#running.values()) each.#leave();
      });
    }
    return recorder;
  }

  static async flushAll(): Promise<void> {
    await Promise.all([...Recorder.#running.values()].map((recorder) => recorder.flush()));
  }

  private constructor(keeps: boolean, forget: () => void) {
    this.#scratch = mkdtempSync(join(tmpdir(), 'oriel-intercept-'));
    this.env = { ...process.env, ...(!keeps && { ORIEL_HOME: join(this.#scratch, 'home') }) };
    try {
      // Detached, so that the Ctrl-C which ends the program leaves the child to finish.
      this.#child = spawnOriel(['library', 'intercept', this.#scratch], {
        env: this.env,
        stdio: ['pipe', 'pipe', 'inherit'],
        detached: true,
      });
    } catch (error) {
      this.#removeScratch();
      throw error;
    }
    this.#forget = forget;
    const ended = (why: string): void => {
      this.#lose(why);
      this.#removeScratch();
    };
    this.#child.on('error', (error) => ended(error.message));
    this.#child.on('close', (code, signal) => ended(`the recorder ended (${signal ?? `exit code ${code}`})`));
    // The child's own end says more than a broken pipe does.
    this.#spool = new Spool(
      this.#scratch,
      (this.#child.stdin as Writable).on('error', () => {}),
    );
    onJsonLines(this.#child, (reply: Reply) => this.#take(reply));
    keepAlive(this.#child, false);
  }

  /** Starts a session, and returns its key. */
  open(facts: object, subscriber: Subscriber): number {
    const key = ++this.#lastNumber;
    this.#subscribers.set(key, subscriber);
    this.order({ open: { key, ...facts } });
    return key;
  }

  order(order: object): void {
    this.#hasListeners ||= 'listen' in order;
    this.#hasNews = true;
    this.#write(`${JSON.stringify(order)}\n`);
  }

  /** Holds a frame until `release`. Throws if there is no room. */
  hold(frame: Frame): void {
    if (this.#isGone) return;
    if (this.#spool.isFull) throw new Error('the recorder fell too far behind');
    this.#hasNews = true;
    this.#held.push(frame);
  }

  release(): void {
    if (this.#held.length) this.#write('');
  }

  /** At the end of this turn of the event loop, unless something else is written before. */
  releaseSoon(): void {
    if (!this.#isReleaseDue) setImmediate(this.#releaseDue);
    this.#isReleaseDue = true;
  }

  readonly #releaseDue = (): void => {
    this.#isReleaseDue = false;
    this.release();
  };

  /** Writes what is held, and then `last`. */
  #write(last: string): void {
    let lines = '';
    for (const it of this.#held) lines += `${it.direction}${it.key} ${timeOf(it.elapsed)} ${it.json}\n`;
    this.#held = [];
    try {
      if (!this.#isGone) this.#spool.write(lines + last);
    } catch (error) {
      const why = `cannot write to the temporary folder: ${(error as Error).message}`;
      this.#child.stdin?.end(`${why}\n`);
      this.#lose(why);
    }
  }

  /** Resolves when all so far is stored and its events are delivered, or the recorder is gone. */
  flush(): Promise<void> {
    const number = ++this.#lastNumber;
    this.order({ flush: number });
    if (this.#isGone) return Promise.resolve();
    this.#spool.ring();
    this.#hasNews = false;
    keepAlive(this.#child, true);
    return new Promise((resolve) => this.#flushes.set(number, resolve));
  }

  /** A flush that gives up on a recorder which does not answer. */
  async deliver(): Promise<void> {
    const flushed = this.flush();
    const number = this.#lastNumber;
    const timer = setTimeout(() => this.#resolveFlushes(number), EVENTS_WAIT_MS);
    await flushed;
    clearTimeout(timer);
  }

  #take({ stored, event, done, flushed }: Reply): void {
    if (event) this.#subscribers.get(event.key)?.heard(event.event, event.at);
    else if (stored) this.#subscribers.get(stored.key)?.stored(stored.id);
    else if (done) this.#subscribers.delete(done);
    else if (flushed) this.#resolveFlushes(flushed);
  }

  #lose(why: string): void {
    if (this.#isGone) return;
    this.#isGone = true;
    warn(`traffic flows, but is not being recorded: ${why}`);
    this.#forget();
    this.#spool.close();
    this.#resolveFlushes(Infinity);
  }

  #resolveFlushes(upTo: number): void {
    for (const [number, resolve] of this.#flushes) {
      if (number > upTo) return;
      this.#flushes.delete(number);
      resolve();
    }
    keepAlive(this.#child, false);
  }

  /** At exit, when nothing asynchronous runs. It waits so that the next command finds the recording whole. */
  #leave(): void {
    // A write shows whether the child has died since the event loop last turned.
    this.#spool.ring();
    if (this.#child.pid === undefined || !this.#child.stdin?.writable) {
      this.#removeScratch();
      return;
    }
    this.order({ exit: {} });
    this.#spool.close();
    this.#isGone = true;
    this.#child.stdin.destroy();
    this.#child.stdout?.destroy();
    const never = new Int32Array(new SharedArrayBuffer(4));
    for (let waited = 0; waited < EXIT_WAIT_MS && existsSync(this.#scratch); waited++) {
      Atomics.wait(never, 0, 0, 1);
    }
  }

  #removeScratch(): void {
    try {
      rmSync(this.#scratch, { recursive: true, force: true });
    } catch {
      // A temporary folder that stays is no reason to disturb the program.
    }
  }
}
