// One live MCP App: its sandbox frame here, and its mock host in the server.

import { signal } from '@preact/signals';
import { SandboxFrame } from '../../../host/src/frame.ts';
import { methodOf, type Order } from '../../../host/src/protocol.ts';
import { ask, messageOf } from '../state/api.ts';

export interface Settings {
  call: number;
  viewport: { width: number; height: number };
  context: { theme: string; displayMode: string };
}

export interface LogEntry {
  number: number;
  from: 'view' | 'host';
  message: unknown;
}

type News =
  | { type: 'message'; message: unknown }
  | { type: 'context'; fields: object }
  | { type: 'settled' | 'teardown' | 'closed' };

const MAX_LOG = 500;
const QUIET_MS = 150;
const TEARDOWN_MS = 500;

export class AppView {
  readonly log = signal<LogEntry[]>([]);
  readonly error = signal<string | undefined>(undefined);
  readonly displayMode = signal('inline');
  #id = '';
  #frame: SandboxFrame | undefined;
  /** The host must hear things in the order they happened. */
  #queue: Promise<void> = Promise.resolve();
  #quiet = 0;

  open(parent: Element, settings: Settings): void {
    this.displayMode.value = settings.context.displayMode;
    this.#then(async () => {
      const { view, sandbox, orders } = await ask<{ view: string; sandbox: string; orders: Order[] }>(
        'app/open',
        settings,
      );
      this.#id = view;
      this.#frame = new SandboxFrame(parent, sandbox, {
        onReady: () => this.#obey(orders),
        onMessage: (message) => {
          this.#note('view', message);
          this.#tell({ type: 'message', message });
        },
      });
    });
  }

  change(fields: Partial<Settings['context']>): void {
    this.#tell({ type: 'context', fields });
  }

  /** The view is hidden at once, and has a moment to answer the teardown. */
  close(): void {
    this.#tell({ type: 'teardown' });
    this.#then(async () => {
      if (this.#frame) this.#frame.element.style.display = 'none';
      setTimeout(() => {
        this.#frame?.remove();
        this.#tell({ type: 'closed' });
      }, TEARDOWN_MS);
    });
  }

  #tell(news: News): void {
    this.#then(async () => {
      if (!this.#id) return;
      const answer = await ask<{ orders: Order[]; displayMode?: string }>('app/tell', {
        view: this.#id,
        ...news,
      });
      this.displayMode.value = answer.displayMode ?? this.displayMode.value;
      this.#obey(answer.orders);
      clearTimeout(this.#quiet);
      const isResizing = answer.orders.some(({ type }) => type === 'layout');
      if (isResizing || news.type === 'message') {
        this.#quiet = window.setTimeout(() => this.#tell({ type: 'settled' }), QUIET_MS);
      }
    });
  }

  #obey(orders: Order[]): void {
    for (const order of orders) {
      if (order.type === 'post') this.#note('host', order.message);
      this.#frame?.obey(order);
    }
  }

  #note(from: LogEntry['from'], message: unknown): void {
    const log = this.log.value;
    this.log.value = [...log.slice(1 - MAX_LOG), { number: (log.at(-1)?.number ?? 0) + 1, from, message }];
  }

  #then(work: () => Promise<void>): void {
    this.#queue = this.#queue.then(work).catch((error) => {
      this.error.value = messageOf(error);
    });
  }
}

export function titleOf(message: unknown): string {
  const { id, error } = (message ?? {}) as { id?: unknown; error?: unknown };
  return methodOf(message) || (id === undefined ? 'not JSON-RPC' : `${error ? 'error' : 'result'} for ${id}`);
}

export const hasUi = (definition: string | undefined): boolean =>
  /"(ui\\?\/)?resourceUri"\s*:\s*"ui:/.test(definition ?? '');
