import type { JSX } from 'preact';
import { duration, exactClock, nameOf, size, tokens } from '../format.ts';
import { scopeSpan } from '../shell/ActivityStrip.tsx';
import type { Feed } from '../state/feed.ts';
import { route } from '../state/route.ts';
import type { Entry, Span } from '../types.ts';
import { Bar, spanOf } from '../ui/axis.tsx';
import { Badge, Direction, Duration, hasOutcome, Server } from '../ui/marks.tsx';
import { EntryList } from './EntryList.tsx';

export function Stream({ feed }: { feed: Feed }): JSX.Element {
  const entries = feed.entries.value;
  const [from, to] = spanOf(entries, ...((!route.value.since && scopeSpan.value) || []));
  return (
    <div class="stream">
      <div class="row heads" aria-hidden="true">
        <span class="c-time">Time</span>
        <span class="c-server">Server</span>
        <span class="c-name">Name</span>
        <span class="c-preview">Arguments</span>
        <span class="c-status">Status</span>
        <span class="c-sent">Sent</span>
        <span class="c-size">Result</span>
        <span class="c-tokens">Tokens</span>
        <span class="c-took">Took</span>
        <span class="c-track">
          <span>0</span>
          {entries.length > 0 && duration(to - from)}
        </span>
      </div>
      <EntryList
        feed={feed}
        label="Calls, notifications and stderr"
        entries={entries}
        draw={(entry) => <Cells entry={entry} from={from} to={to} />}
      />
    </div>
  );
}

function Cells({ entry, from, to }: { entry: Entry; from: number; to: number }): JSX.Element {
  const { preview, error, requestBytes, responseBytes } = entry;
  const span: Span = [from, to];
  return (
    <>
      <span class="c-time">{exactClock(entry.start)}</span>
      <span class="c-server">
        <Server name={entry.server} />
      </span>
      <span class="c-name" title={entry.method ?? undefined}>
        <Direction row={entry} />
        <span class="clip">{nameOf(entry)}</span>
      </span>
      <span class="c-preview" title={[preview, error].filter(Boolean).join('\n')}>
        {preview && <span class={error ? 'clip with-why' : 'clip'}>{preview}</span>}
        {error && <span class={entry.failed ? 'clip why failed' : 'clip why'}>{error}</span>}
      </span>
      {hasOutcome(entry) && (
        <>
          <span class="c-status">
            <Badge row={entry} />
          </span>
          <span class="c-sent">{size(requestBytes)}</span>
          <span class="c-size">{responseBytes !== null && size(responseBytes)}</span>
          <span class="c-tokens">{responseBytes !== null && tokens(entry.tokens)}</span>
          <span class="c-took">
            <Duration row={entry} />
          </span>
        </>
      )}
      <span class="c-track">
        <Bar entry={entry} span={span} />
      </span>
    </>
  );
}
