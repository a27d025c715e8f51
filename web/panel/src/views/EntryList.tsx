// What the views that list a feed have in common.

import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { counted } from '../format.ts';
import type { Feed } from '../state/feed.ts';
import { href, NO_FILTERS } from '../state/route.ts';
import { hrefWithin, isFiltered, scope, scopeSessions } from '../state/scope.ts';
import { comparedId, isPicking, select, selectedId } from '../state/traffic.ts';
import type { Entry } from '../types.ts';
import { Button } from '../ui/Button.tsx';
import { Empty } from '../ui/Text.tsx';
import { VirtualList } from '../ui/VirtualList.tsx';

interface Props {
  feed: Feed;
  label: string;
  entries: Entry[];
  draw: (entry: Entry) => ComponentChildren;
  onVisible?: (entries: Entry[]) => void;
  /** Set when the list is a part of the feed, whose ends say nothing of the feed's. */
  isExcerpt?: boolean;
}

export const lookOf = ({ id, kind, failed }: Entry): string =>
  `${kind}${failed ? ' has-failed' : ''}${id === comparedId.value ? ' compared' : ''}`;

export function EntryList({ feed, label, entries, draw, onVisible, isExcerpt }: Props): JSX.Element {
  useLayoutEffect(() => {
    if (selectedId.value !== undefined && feed.entries.value.some(({ id }) => id === selectedId.value)) {
      feed.isFollowing.value = false;
    }
  }, [feed, selectedId.value]);
  const isLive = scopeSessions.value?.some(({ status }) => status === 'live');
  return (
    <div class="list-frame">
      <VirtualList
        label={label}
        items={entries}
        keyOf={({ id }) => id}
        draw={draw}
        lookOf={lookOf}
        selected={selectedId.value}
        isFollowing={feed.isFollowing.value && !isExcerpt}
        onFollow={(isAtEnd) => (feed.isFollowing.value = isAtEnd && !isExcerpt && feed.newer.value === null)}
        onPick={select}
        picksOnEnter={isPicking.value}
        onNear={isExcerpt ? undefined : (end) => feed.extend(end)}
        onJump={(end) => {
          if (end === 'newer') feed.follow();
          else if (feed.older.value !== null) feed.jump('oldest');
          return end === 'newer' || feed.older.value !== null;
        }}
        onVisible={onVisible}
      />
      {entries.length === 0 &&
        (isExcerpt ? <Empty>No calls in this stretch of time.</Empty> : <Nothing feed={feed} />)}
      {!feed.isFollowing.value && !isExcerpt && (selectedId.value === undefined || isLive) && (
        <Button look="floating" icon="latest" label="Follow live traffic (End)" onClick={() => feed.follow()}>
          Latest
        </Button>
      )}
      <SearchProgress feed={feed} />
    </div>
  );
}

/** Says "nothing" only once everything has been looked at. */
export function Nothing({ feed }: { feed: Feed }): JSX.Element | null {
  if (feed.older.value !== null || feed.newer.value !== null) return null;
  if (!isFiltered.value) return <Empty>Nothing is recorded here yet.</Empty>;
  return (
    <Empty>
      <p>Nothing matches{scope.value && ` in this ${scope.value.split(':')[0]}`}.</p>
      <p class="choices">
        {scope.value && <a href={href({ run: 'all', session: undefined })}>Search all recordings</a>}
        <a href={hrefWithin(NO_FILTERS)}>Clear the filters</a>
      </p>
    </Empty>
  );
}

export function SearchProgress({ feed }: { feed: Feed }): JSX.Element | null {
  const [search, isStopped] = [feed.search.value, feed.isStopped.value];
  if (!search) return null;
  const left = counted(search.left, 'entry', 'entries');
  return (
    <div class="searching">
      <progress aria-label="Search" max={search.of} value={search.of - search.left} />
      <span>{isStopped ? `Stopped, with ${left} not searched` : `Searching, ${left} to go`}</span>
      <Button look="outlined" onClick={() => feed.setStopped(!isStopped)}>
        {isStopped ? 'Continue' : 'Stop'}
      </Button>
    </div>
  );
}
