import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { clock } from '../format.ts';
import { NO_FILTERS, route } from '../state/route.ts';
import { goWithin, isFiltered } from '../state/scope.ts';
import { feed, filterError } from '../state/traffic.ts';
import { Button } from '../ui/Button.tsx';
import { Icon } from '../ui/Icon.tsx';
import { Select } from '../ui/Select.tsx';
import { ActivityStrip } from './ActivityStrip.tsx';
import { focusList, useKeys } from './keys.ts';

const TYPING_MS = 25;
const KINDS: [string, string][] = [
  ['', 'All kinds'],
  ['call', 'Calls'],
  ['notification', 'Notifications'],
  ['stderr', 'Stderr'],
];
const STATUSES: [string, string][] = [
  ['', 'Any status'],
  ['failed', 'Failed'],
  ['ok', 'OK'],
  ['pending', 'Pending'],
  ['error', 'Error'],
  ['timeout', 'Timeout'],
  ['cancelled', 'Cancelled'],
  ['abandoned', 'Abandoned'],
];
const TIMES: [string, string][] = [
  ['', 'Any time'],
  ['1m', 'Last minute'],
  ['10m', 'Last 10 min'],
  ['1h', 'Last hour'],
  ['1d', 'Last day'],
];

export function FilterBar(): JSX.Element {
  const { kind, status, since, until } = route.value;
  const ends = [since, until].map((time) => Date.parse(time ?? '')).filter(Number.isFinite);
  const range: [string, string][] = since && until ? [[since, ends.map(clock).join('–')]] : [];
  return (
    <>
      <search class="filters">
        <FilterBox />
        <Select label="Kind" value={kind} options={KINDS} onChange={(kind) => goWithin({ kind })} />
        <Select
          label="Status"
          value={status}
          options={STATUSES}
          onChange={(status) => goWithin({ status })}
        />
        <Select
          label="Time range"
          value={since}
          options={[...TIMES, ...range]}
          onChange={(since) => goWithin({ since, until: undefined })}
        />
        {isFiltered.value && (
          <Button icon="close" label="Clear the filters" onClick={() => goWithin(NO_FILTERS)} />
        )}
      </search>
      {filterError.value && (
        <p class="alert" role="alert">
          {filterError.value}
        </p>
      )}
      <ActivityStrip />
    </>
  );
}

function FilterBox(): JSX.Element {
  const { filter = '' } = route.value;
  const [text, setText] = useState(filter);
  const input = useRef<HTMLInputElement>(null);
  // One spell of typing is one step of Back.
  const typing = useRef({ timer: 0, hasStep: false }).current;
  useLayoutEffect(() => setText(filter), [filter]);
  useKeys({ '/': () => input.current?.select() });

  function onInput(typed: string): void {
    setText(typed);
    clearTimeout(typing.timer);
    typing.timer = setTimeout(() => {
      goWithin({ filter: typed }, typing.hasStep ? 'replace' : 'push');
      typing.hasStep = document.activeElement === input.current;
    }, TYPING_MS);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!['Enter', 'ArrowDown', 'Escape'].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    if (event.key === 'Escape' && feed.value?.search.value) feed.value.setStopped(true);
    focusList();
  }

  return (
    <label class="field">
      <Icon name="search" />
      <input
        ref={input}
        type="text"
        aria-label="Filter"
        aria-invalid={filterError.value !== undefined}
        placeholder="Search payloads, or tool:name slower:500ms"
        spellcheck={false}
        autocomplete="off"
        value={text}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
        onKeyDown={onKeyDown}
        onBlur={() => (typing.hasStep = false)}
      />
      <kbd>/</kbd>
    </label>
  );
}
