// What one wrapped transport tells the recorder, and its listeners. Nothing here throws at the traffic.

import { performance } from 'node:perf_hooks';
import { inspect } from 'node:util';
import { now, timeOf } from './clock.ts';
import { type Direction, Recorder, type Subscriber, warn } from './recorder.ts';
import type { EventType, InterceptorOptions, TrafficEvent } from './types.ts';

const DEFAULT_CALL_TIMEOUT_MS = 30_000;
/** Past so many replies in a window, a write for each would show in the program's speed. */
const CALM_REPLIES = 256;
const WINDOW_MS = 1000;
const EVENT_TYPES: EventType[] = [
  'session:start',
  'session:end',
  'server:connected',
  'server:disconnected',
  'tool:start',
  'tool:end',
  'tool:error',
  'raw:message',
];

export type Listener = (event: TrafficEvent) => unknown;

export interface Closing {
  cause: 'program' | 'peer' | 'notStarted';
  error?: string;
  exitCode?: number | null;
  signal?: string | null;
}

export class Session implements Subscriber {
  /** In the store, once it is there. */
  id: number | undefined;
  recorder: Recorder | undefined;
  readonly #options: InterceptorOptions;
  readonly #describe: () => object;
  /** Each with the time from which it hears. */
  readonly #listeners = new Map<EventType, Map<Listener, number>>();
  #key = 0;
  #state: 'new' | 'open' | 'closed' = 'new';
  #hasMissed = false;
  #replies = 0;
  #windowEnd = 0;

  constructor(options: InterceptorOptions, describe: () => object) {
    const { serverId, callTimeoutMs } = options;
    if (serverId !== undefined && !(typeof serverId === 'string' && serverId)) {
      throw new TypeError('serverId must be a string that is not empty');
    }
    if (callTimeoutMs !== undefined && !(typeof callTimeoutMs === 'number' && callTimeoutMs >= 1)) {
      throw new TypeError('callTimeoutMs must be a number of milliseconds, at least 1');
    }
    this.#options = { ...options };
    this.#describe = describe;
  }

  /** Returns false if it was open already. */
  open(): boolean {
    if (this.#state === 'open') return false;
    this.#state = 'open';
    this.id = this.recorder = undefined;
    const { serverId, callTimeoutMs = DEFAULT_CALL_TIMEOUT_MS, record = true } = this.#options;
    try {
      const timeout = Math.min(Math.ceil(callTimeoutMs), Number.MAX_SAFE_INTEGER);
      const facts = { ...this.#describe(), at: now(), serverId, callTimeoutMs: timeout, pid: process.pid };
      this.recorder = Recorder.shared(record);
      this.#key = this.recorder.open(facts, this);
      this.#subscribe();
    } catch (error) {
      warn(`traffic flows, but is not being recorded: ${messageOf(error)}`);
    }
    return true;
  }

  /** It is written before the program sees it, unless it is a reply in a flood, which goes with the next request. */
  received(message: unknown): void {
    const elapsed = this.hold('<', message);
    if (!(message as { method?: string } | undefined)?.method && this.#isFlood(elapsed))
      this.recorder?.releaseSoon();
    else this.recorder?.release();
  }

  #isFlood(elapsed: number): boolean {
    if (elapsed >= this.#windowEnd) {
      this.#windowEnd = elapsed + WINDOW_MS;
      this.#replies = 0;
    }
    if (++this.#replies === CALM_REPLIES)
      this.recorder?.order({ hurry: { key: this.#key, until: timeOf(this.#windowEnd) } });
    return this.#replies > CALM_REPLIES;
  }

  /** The frame keeps its place and time until the recorder's `release`. Returns that time. */
  hold(direction: Direction, message: unknown): number {
    if (this.#state === 'new') this.open();
    const elapsed = performance.now();
    if (this.#state === 'closed') return elapsed;
    try {
      this.recorder?.hold({ direction, key: this.#key, elapsed, json: JSON.stringify(message) });
    } catch (error) {
      if (!this.#hasMissed) this.note(`Some frames were not recorded: ${messageOf(error)}`);
      this.#hasMissed = true;
    }
    return elapsed;
  }

  note(text: string): void {
    if (this.#state === 'open') this.recorder?.order({ note: { key: this.#key, text } });
  }

  close(closing: Closing): void {
    if (this.#state !== 'open') return;
    this.#state = 'closed';
    this.recorder?.order({ close: { key: this.#key, at: now(), ...closing } });
  }

  /** Waits until listeners, if there are any, have heard all so far. */
  async deliver(): Promise<void> {
    if (this.#listeners.size) await this.recorder?.deliver();
  }

  on(type: EventType, listener: Listener): void {
    if (!EVENT_TYPES.includes(type)) {
      throw new TypeError(`there is no event ${JSON.stringify(type)}; use ${EVENT_TYPES.join(', ')}`);
    }
    const listeners = this.#listeners.get(type) ?? new Map<Listener, number>();
    this.#listeners.set(type, listeners.set(listener, listeners.get(listener) ?? now()));
    if (this.#state === 'open') this.#subscribe();
  }

  off(type: EventType, listener: Listener): void {
    this.#listeners.get(type)?.delete(listener);
  }

  stored(id: number): void {
    this.id = id;
  }

  heard(event: TrafficEvent, at: number): void {
    for (const [listener, since] of [...(this.#listeners.get(event.type) ?? [])]) {
      if (at < since) continue;
      new Promise((resolve) => resolve(listener(event))).catch((error) =>
        warn(`a ${event.type} listener failed: ${messageOf(error)}`),
      );
    }
  }

  #subscribe(): void {
    const types = [...this.#listeners.keys()].filter(
      (it) => it !== 'raw:message' || this.#options.captureRaw,
    );
    if (this.#listeners.size) this.recorder?.order({ listen: { key: this.#key, types } });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : inspect(error);
}
