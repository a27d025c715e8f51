// One log of what changed each store. States are kept by reference: they share all that did not change.

import { type Entry, Log } from '../../core/log.ts';
import { own, type Private } from '../../core/safe.ts';
import { noteNamed } from '../../core/secrets.ts';
import { stackHere } from '../../core/stack.ts';

export interface Store {
  id: string;
  kind: 'store' | 'signalStore' | 'signalState' | 'redux';
  name: string;
  read: () => unknown;
  restore?: (state: Private) => void;
  /** How often each method was called. */
  calls?: Record<string, number>;
}

export interface Write {
  seq: number;
  store: Store;
  kind: 'action' | 'method' | 'event' | 'patchState' | 'restore';
  type: string;
  /** An action or event itself, or a description of a method's arguments. */
  payload?: unknown;
  before: unknown;
  after: unknown;
  ms?: number;
  /** The entry during which it happened. */
  cause?: number;
  error?: string;
  $at?: string;
}

const STACKS_A_SECOND = 300;

export const writes = new Log<Write>('stores', 'changeLog');
let seq = 0;
let stacks = { second: 0, count: 0 };

export const lastSeq = (): number => seq;

export function record(write: Omit<Write, 'seq'>): Entry<Write> {
  // As for `[Auth] Set Token`, whose type alone says what its payload is.
  noteNamed(write.type.replace(/.success$/i, ''), own(write.payload, 'payload'));
  return writes.add({ seq: ++seq, ...write });
}

/** A stack costs more than most writes do, so a flood of writes gets none. */
export function callSite(): string | undefined {
  const second = Math.floor(performance.now() / 1000);
  if (second !== stacks.second) stacks = { second, count: 0 };
  return ++stacks.count <= STACKS_A_SECOND ? stackHere() : undefined;
}
