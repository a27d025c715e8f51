// What changes the store or leaves the page.

import { signal } from '@preact/signals';
import { counted } from '../format.ts';
import type { Session } from '../types.ts';
import { ask, messageOf, post } from './api.ts';
import { go, NO_FILTERS } from './route.ts';
import { edits, scoped } from './scope.ts';

export const notice = signal<{ text: string; isError: boolean }>();
let noticeTimer: number | undefined;

function tell(text: string, isError = false): void {
  notice.value = { text, isError };
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(
    () => {
      notice.value = undefined;
    },
    isError ? 10_000 : 2500,
  );
}

export async function attempt(what: string, action: () => Promise<string>): Promise<void> {
  try {
    tell(await action());
  } catch (error) {
    tell(`Could not ${what}: ${messageOf(error)}`, true);
  }
}

export const copy = (what: string, text: string): Promise<void> =>
  attempt('copy', async () => {
    if (!isSecureContext) throw new Error('browsers allow it only over HTTPS or on localhost');
    await navigator.clipboard.writeText(text);
    return `Copied ${what}`;
  });

export const pin = (sessions: number[], pinned: boolean): Promise<void> =>
  attempt(pinned ? 'pin' : 'unpin', async () => {
    await post('pin', { sessions, pinned });
    edits.value++;
    return `${pinned ? 'Pinned' : 'Unpinned'} ${counted(sessions.length, 'session')}`;
  });

export const remove = (sessions: number[]): Promise<void> =>
  attempt('delete', async () => {
    await post('delete', { sessions });
    go({ ...scoped({}), ...NO_FILTERS }, 'replace');
    edits.value++;
    return `Deleted ${counted(sessions.length, 'session')}`;
  });

export const exportFile = (filters: string[], name: string, format: 'jsonl' | 'har'): Promise<void> =>
  attempt('export', async () => {
    save(await (await post('export', { filters, format })).blob(), `${name}.${format}`);
    return 'Exported, with secrets masked';
  });

interface Sent {
  spans: number;
  stillOpen: number;
  notSampled: number;
  rejected: number;
  rejection?: string;
}

export const sendSpans = (session: number): Promise<void> =>
  attempt('send spans', async () => {
    const { spans, stillOpen, notSampled, rejected, rejection } = await ask<Sent>('spans', { session });
    if (rejected > 0) throw new Error(`the collector refused ${rejected} of them. ${rejection ?? ''}`);
    return [
      `Sent ${counted(spans, 'span')}`,
      stillOpen > 0 && `${counted(stillOpen, 'call')} still open`,
      notSampled > 0 && `${counted(notSampled, 'call')} not sampled`,
    ]
      .filter(Boolean)
      .join('; ');
  });

export async function importFiles(files: File[]): Promise<void> {
  for (const file of files) {
    await attempt(`import ${file.name}`, async () => {
      const sessions = await ask<Session[]>('import', file);
      const [first] = sessions;
      const run = sessions.length > 1 ? first?.runs.at(-1) : undefined;
      const place = run === undefined ? { session: first && String(first.id) } : { run: String(run) };
      go({ ...scoped(place), ...NO_FILTERS });
      edits.value++;
      return `Imported ${counted(sessions.length, 'session')}`;
    });
  }
}

export function save(content: BlobPart, name: string): void {
  // Without this type, a browser could show the bytes as a page of this origin.
  const url = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
