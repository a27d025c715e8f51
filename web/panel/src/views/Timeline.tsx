import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { count, duration, exactClock, nameOf, size } from '../format.ts';
import { useKeys } from '../shell/keys.ts';
import type { Feed } from '../state/feed.ts';
import { isFiltered, scopeSessions } from '../state/scope.ts';
import { isPicking, select, selectedId } from '../state/traffic.ts';
import type { Entry, Session } from '../types.ts';
import { clamp } from '../ui/axis.tsx';
import { Button } from '../ui/Button.tsx';
import { colourOf } from '../ui/colours.ts';
import { Badge, Server } from '../ui/marks.tsx';
import { Select } from '../ui/Select.tsx';
import { VirtualList } from '../ui/VirtualList.tsx';
import { lookOf, Nothing, SearchProgress } from './EntryList.tsx';
import { eventsOf, type TimelineEvent } from './events.ts';

const SPEEDS = ['0.1', '0.25', '0.5', '1', '2', '4', '16'];
/** Replay shortens a longer silence to this. */
const MAX_GAP_MS = 2000;
const FRAME_MS = 16;
/** The playhead of a replay that is back at the start, whatever is first there. */
const START = 0;

export function Timeline({ feed }: { feed: Feed }): JSX.Element {
  const entries = feed.entries.value;
  const sessions = isFiltered.value ? undefined : scopeSessions.value;
  const events = useMemo(() => {
    const [first = 0, last = 0] = [entries[0]?.start, entries.at(-1)?.start];
    const [hasOlder, hasNewer] = [feed.older.value !== null, feed.newer.value !== null];
    return eventsOf(entries, sessions ?? [], [hasOlder ? first : 0, hasNewer ? last : Infinity]);
  }, [entries, sessions]);
  /** The key of the last event played. With none, the timeline is live. */
  const [playhead, setPlayhead] = useState<number>();
  const [isPlaying, setPlaying] = useState(false);
  const [speed, setSpeed] = useState('1');

  const last = events.length - 1;
  const index =
    playhead === undefined
      ? last
      : Math.max(
          0,
          events.findIndex(({ key }) => key === playhead),
        );
  const current = events[index];
  const isRewinding = playhead === START && feed.older.value !== null;
  const isAtEnd = index >= last && feed.newer.value === null;

  function seek(to: number): void {
    feed.isFollowing.value = false;
    setPlayhead(events[clamp(to, 0, last)]?.key);
  }
  function step(by: number): void {
    setPlaying(false);
    seek(index + by);
  }
  function rewind(): void {
    if (feed.older.value !== null) feed.jump('oldest');
    feed.isFollowing.value = false;
    setPlayhead(START);
  }
  function playOrPause(): void {
    if (!isPlaying && isAtEnd) rewind();
    setPlaying(!isPlaying);
  }
  function goLive(): void {
    setPlaying(false);
    setPlayhead(undefined);
    feed.follow();
  }
  useKeys({ ' ': playOrPause, ArrowLeft: () => step(-1), ArrowRight: () => step(1) });

  useLayoutEffect(() => {
    const isShown = selectedId.value !== undefined && entries.some(({ id }) => id === selectedId.value);
    if (isShown && current?.entry?.id !== selectedId.value)
      seek(events.findIndex(({ entry }) => entry?.id === selectedId.value));
  }, [feed, selectedId.value]);

  useEffect(() => {
    if (!isPlaying || !current || isRewinding) return;
    if (isAtEnd) return setPlaying(false);
    const next = events[index + 1];
    if (!next) return;
    const wait = Math.max(FRAME_MS, Math.min(next.at - current.at, MAX_GAP_MS) / Number(speed));
    // Events closer than a frame play together.
    const reached = Math.max(next.at, current.at + wait * Number(speed));
    const timer = setTimeout(() => seek(events.findLastIndex(({ at }) => at <= reached)), wait);
    return () => clearTimeout(timer);
  }, [isPlaying, speed, current?.key, index === last, isAtEnd, isRewinding]);

  const origin = events[0]?.at ?? 0;
  const isAhead = ({ at, key }: TimelineEvent): boolean =>
    current !== undefined && (at > current.at || (at === current.at && key > current.key));
  return (
    <div class="timeline">
      <div class="toolbar">
        <Button icon="rewind" label="Rewind" onClick={rewind} />
        <Button icon="back" label="Step back (←)" onClick={() => step(-1)} />
        <Button
          look="primary"
          icon={isPlaying ? 'pause' : 'play'}
          label={isPlaying ? 'Pause (Space)' : 'Play (Space)'}
          onClick={playOrPause}
        />
        <Button icon="chevron" label="Step forward (→)" onClick={() => step(1)} />
        <Select
          label="Speed"
          value={speed}
          options={SPEEDS.map((it) => [it, `${it}×`])}
          onChange={(it) => setSpeed(it ?? '1')}
        />
        <input
          class="scrubber"
          type="range"
          aria-label="Position"
          min={0}
          max={Math.max(0, last)}
          value={index}
          onInput={({ currentTarget }) => seek(currentTarget.valueAsNumber)}
        />
        <output class="muted nowrap hint" aria-live="off">
          {`${count(index + 1)} of ${count(events.length)}${feed.older.value === null && feed.newer.value === null ? '' : '+'}`}
          {current && ` · ${duration(current.at - origin)}`}
        </output>
        <Button
          label="Follow live traffic"
          pressed={playhead === undefined && feed.isFollowing.value}
          onClick={goLive}
        >
          Live
        </Button>
      </div>
      <div class="row heads" aria-hidden="true">
        <span class="c-time">Time</span>
        <span class="c-wire">
          <span>Client</span>
          <span>Server</span>
        </span>
        <span class="c-server" />
        <span class="c-preview" />
      </div>
      <div class="list-frame">
        <VirtualList
          label="Events in order"
          items={events}
          keyOf={({ key }) => key}
          lookOf={(event) =>
            `${event.entry ? lookOf(event.entry) : 'notification'}${isAhead(event) ? ' ahead' : ''}`
          }
          selected={playhead === undefined ? undefined : current?.key}
          isFollowing={feed.isFollowing.value}
          onFollow={(atEnd) =>
            (feed.isFollowing.value = atEnd && playhead === undefined && feed.newer.value === null)
          }
          onPick={({ key, entry }, how) => {
            setPlaying(false);
            setPlayhead(key);
            if (entry) select(entry, how);
          }}
          picksOnEnter={isPicking.value}
          onNear={(end) => isRewinding || feed.extend(end)}
          draw={(event) =>
            event.entry ? (
              <Cells {...event} entry={event.entry} />
            ) : (
              <SessionCells {...event} session={event.session} />
            )
          }
        />
        {events.length === 0 && <Nothing feed={feed} />}
        <SearchProgress feed={feed} />
      </div>
    </div>
  );
}

function SessionCells({ at, session, isEnd }: { at: number; session: Session; isEnd: boolean }): JSX.Element {
  return (
    <>
      <span class="c-time">{exactClock(at)}</span>
      <span class="c-wire" style={colourOf(session.server)}>
        <span class="wire-label">{isEnd ? 'session ended' : 'session started'}</span>
      </span>
      <span class="c-server">
        <Server name={session.server} />
      </span>
      <span class="c-preview">
        <span class={isEnd && session.crashed ? 'clip why failed' : 'clip why'}>
          {isEnd ? session.ending : session.transport}
        </span>
      </span>
    </>
  );
}

function Cells({ at, entry, isEnd }: { at: number; entry: Entry; isEnd: boolean }): JSX.Element {
  const { kind, from, responseBytes, durationMs, error } = entry;
  const crossed = isEnd ? responseBytes !== null : kind !== 'stderr';
  const towards = (from === 'client') === isEnd ? 'client' : 'server';
  const outcome = `${duration(durationMs ?? 0)}${responseBytes === null ? '' : ` · ${size(responseBytes)}`}`;
  return (
    <>
      <span class="c-time">{exactClock(at)}</span>
      <span
        class="c-wire"
        style={colourOf(entry.server)}
        data-to={crossed ? towards : undefined}
        data-end={isEnd}
      >
        <span class="wire-label">
          <span class="clip">{nameOf(entry)}</span>
          {(isEnd || entry.status === 'pending' || entry.status === 'timeout') && <Badge row={entry} />}
        </span>
      </span>
      <span class="c-server">
        <Server name={entry.server} />
      </span>
      <span class="c-preview">
        <span class={isEnd ? 'nowrap' : 'clip'}>{isEnd ? outcome : entry.preview}</span>
        {isEnd && error && <span class={entry.failed ? 'clip why failed' : 'clip why'}>{error}</span>}
      </span>
    </>
  );
}
