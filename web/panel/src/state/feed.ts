// A moving window on the entries that match. However much is recorded, it holds at most MAX_ENTRIES.

import { batch, signal } from '@preact/signals';
import { millis } from '../format.ts';
import type { Entry, Status } from '../types.ts';
import { ask, messageOf, Refusal } from './api.ts';
import { pulse, RETRY_MS } from './connection.ts';
import { changeOf, sleep } from './waiting.ts';

const MAX_ENTRIES = 3000;
const FIRST_PAGE = 100;
const PAGE = 300;

/** How far the server has reported: the last id, and the calls that may still change. */
interface Place {
  seen: number;
  open: Record<number, Status>;
}

interface Page {
  rows: Entry[];
  next: number | null;
  unsearched: number;
  place?: Place;
}

type End = 'older' | 'newer';
/** Where a feed starts: at either end, or around an id. */
export type Start = 'newest' | 'oldest' | number;

export class Feed {
  readonly entries = signal<Entry[]>([]);
  /** The id from which more can be read at each end; null once there is no more. */
  readonly older = signal<number | null>(null);
  readonly newer = signal<number | null>(null);
  readonly isLoaded = signal(false);
  readonly error = signal<string>();
  /** Set while a search has not filled its page: how many entries it has yet to look at, and of how many. */
  readonly search = signal<{ left: number; of: number }>();
  readonly isStopped = signal(false);
  /** Whether old entries give way to new ones. */
  readonly isFollowing = signal(true);

  readonly #filters: string[];
  readonly #isByTime: boolean;
  readonly #control = new AbortController();
  readonly #requests = signal(0);
  #wanted = { older: 0, newer: 0 };
  #place: Place | undefined;
  #restart: Start | undefined;

  /** Ids give the order of storing. Between the servers of a run, that is not quite the order of time. */
  constructor(filters: string[], start: Start, isByTime: boolean) {
    this.#isByTime = isByTime;
    this.#filters = filters;
    this.jump(start);
    void this.#run();
  }

  close(): void {
    this.#control.abort();
    this.#requests.value++;
  }

  jump(start: Start): void {
    this.#restart = start;
    this.isFollowing.value = start === 'newest';
    this.isStopped.value = false;
    this.#requests.value++;
  }

  follow(): void {
    if (this.newer.peek() === null) this.isFollowing.value = true;
    else this.jump('newest');
  }

  extend(end: End, count = PAGE): void {
    if (this[end].peek() === null || this.#wanted[end] >= count) return;
    this.#wanted[end] = count;
    this.#requests.value++;
  }

  setStopped(isStopped: boolean): void {
    this.isStopped.value = isStopped;
    this.#requests.value++;
  }

  /** One request at a time, so that pages and live changes cannot pass each other. */
  async #run(): Promise<void> {
    let seenPulse = pulse.peek();
    while (!this.#control.signal.aborted) {
      try {
        if (this.#restart !== undefined) await this.#begin(this.#restart);
        const end = (['older', 'newer'] as const).find(
          (it) => this.#wanted[it] > 0 && this[it].peek() !== null,
        );
        const reads = end && !this.isStopped.peek();
        if (reads) this.#addPage(end, await this.#page(end, this[end].peek(), this.#wanted[end]));
        if (seenPulse !== pulse.peek()) {
          seenPulse = pulse.peek();
          await this.#catchUp();
        } else if (!reads && this.#restart === undefined) await changeOf([pulse, this.#requests]);
      } catch (error) {
        if (error instanceof Refusal) {
          this.error.value = messageOf(error);
          return;
        }
        seenPulse = -1;
        await sleep(RETRY_MS);
      }
    }
  }

  async #begin(start: Start): Promise<void> {
    const isAround = typeof start === 'number';
    const end = start === 'oldest' ? 'newer' : 'older';
    const page = await this.#page(end, isAround ? start + 1 : end === 'newer' ? 0 : null, FIRST_PAGE, true);
    const after = isAround ? await this.#page('newer', start, FIRST_PAGE) : undefined;
    if (this.#restart !== start) return;
    this.#restart = undefined;
    this.#place = page.place;
    this.#wanted = { older: 0, newer: isAround ? FIRST_PAGE : 0, [end]: FIRST_PAGE };
    batch(() => {
      this.entries.value = [];
      this.search.value = undefined;
      this.older.value = null;
      this.newer.value = null;
      if (after) this.#addPage('newer', after);
      this.#addPage(end, page);
      this.isLoaded.value = true;
    });
  }

  #page(end: End, from: number | null, limit: number, follow = false): Promise<Page> {
    const body = { filters: this.#filters, [end === 'older' ? 'before' : 'after']: from, limit, follow };
    return ask('rows', body, this.#control.signal);
  }

  #addPage(end: End, { rows, next, unsearched }: Page): void {
    this.#wanted[end] = next === null ? 0 : Math.max(0, this.#wanted[end] - rows.length);
    const of = this.search.peek()?.of ?? unsearched;
    batch(() => {
      this[end].value = next;
      this.search.value = this.#wanted[end] > 0 ? { left: unsearched, of } : undefined;
      this.#merge(rows, new Set(), end === 'older' ? 'newer' : 'older');
    });
  }

  async #catchUp(): Promise<void> {
    for (let isBehind = true; isBehind && this.#restart === undefined; ) {
      const before = this.#place;
      const news = await ask<{ rows: Entry[]; place: Place; isBehind: boolean }>(
        'changes',
        { filters: this.#filters, place: before },
        this.#control.signal,
      );
      this.#place = news.place;
      isBehind = news.isBehind;
      if (isBehind && news.rows.length > 0 && this.isFollowing.peek()) return this.jump('newest');
      // A call that changed and is not reported again has stopped matching.
      const changed = Object.entries(before?.open ?? {}).filter(([id, was]) => news.place.open[+id] !== was);
      const [first, last] = [this.older.peek() ?? 0, this.newer.peek() ?? Infinity];
      const inWindow = news.rows.filter(({ id }) => id >= first && id <= last);
      const spare = this.isFollowing.peek() ? 'older' : 'newer';
      batch(() => this.#merge(inWindow, new Set(changed.map(([id]) => +id)), spare));
    }
  }

  /** What does not fit is dropped from the `spare` end. */
  #merge(rows: Entry[], outdated: Set<number>, spare: End): void {
    if (rows.length === 0 && outdated.size === 0) return;
    for (const row of rows) {
      row.start = millis(row.startedAt);
      outdated.add(row.id);
    }
    const kept = this.entries.peek().filter(({ id }) => !outdated.has(id));
    let entries = kept.concat(rows).sort((a, b) => a.id - b.id);
    if (entries.length > MAX_ENTRIES) {
      entries = spare === 'older' ? entries.slice(-MAX_ENTRIES) : entries.slice(0, MAX_ENTRIES);
      this[spare].value = entries.at(spare === 'older' ? 0 : -1)?.id ?? null;
      this.#wanted[spare] = 0;
      if (spare === 'newer') this.isFollowing.value = false;
    }
    this.entries.value = this.#isByTime ? entries.sort((a, b) => a.start - b.start) : entries;
  }
}
