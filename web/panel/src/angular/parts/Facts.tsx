// A tool's answer, as names and values. It shows whatever the tool tells an agent, so the two cannot drift apart.

import type { JSX } from 'preact';
import { duration, exactClock, size } from '../../format.ts';
import { Status } from './frame.tsx';
import { At, Linked } from './links.tsx';
import { Value } from './Value.tsx';

const STATUSES = ['status', 'outcome', 'verdict', 'severity', 'rating', 'state', 'fetchStatus'];
/** These hold the app's own data, whose names mean nothing here. */
const DATA = [
  'value',
  'params',
  'queryParams',
  'data',
  'payload',
  'details',
  'variables',
  'shows',
  'key',
  'headers',
];
const CODE = ['code', 'stack', 'frame', 'server', 'client'];

export const wordsOf = (key: string): string =>
  key
    .replace(/([a-z])Ms$/, '$1')
    .replace(/[a-z](?=[A-Z])/g, '$& ')
    .toLowerCase()
    .replace(/^ms$/, 'took')
    .replace(/^./, (first) => first.toUpperCase())
    .replace(/\b(url|http|lcp|inp|cls|fcp|ttfb)\b/gi, (word) => word.toUpperCase());

const isRecord = (value: unknown): value is object => typeof value === 'object' && value !== null;
const membersOf = (of: object, without: string[] = []): [string, unknown][] =>
  Object.entries(of).filter(
    ([key, value]) =>
      !without.includes(key) && value != null && !(isRecord(value) && !Object.keys(value).length),
  );

export function Facts({ of, without = [] }: { of: object; without?: string[] }): JSX.Element {
  return (
    <dl class="pairs ng-facts">
      {membersOf(of, ['page', 'note', 'notes', 'dropped', ...without]).map(([key, value]) => [
        <dt key="name">{wordsOf(key)}</dt>,
        <dd key="value" data-wide={!DATA.includes(key) && isBlock(key, value)}>
          <Fact name={key} value={value} />
        </dd>,
      ])}
    </dl>
  );
}

const isBlock = (name: string, value: unknown): boolean =>
  Array.isArray(value) ? value.some(isRecord) || CODE.includes(name) : String(value).includes('\n');

function Fact({ name, value }: { name: string; value: unknown }): JSX.Element {
  if (DATA.includes(name)) return <Value of={value} />;
  if (Array.isArray(value)) {
    if (CODE.includes(name) && !value.some(isRecord)) return <Fact name={name} value={value.join('\n')} />;
    if (!value.some(isRecord)) return <Linked text={value.join(', ')} />;
    return (
      <ol class="ng-steps">
        {value.map((it, index) => (
          <li key={index}>{isRecord(it) ? <Line of={it} /> : String(it)}</li>
        ))}
      </ol>
    );
  }
  if (isRecord(value)) return <Line of={value} />;
  if (typeof value === 'boolean') return <>{value ? 'yes' : 'no'}</>;
  if (STATUSES.includes(name)) return <Status is={String(value)} />;
  if (typeof value === 'number') return <>{figureOf(name, value)}</>;
  const text = String(value);
  if (name === 'startedAt') return <>{exactClock(Date.parse(text))}</>;
  if (/^at$|At$/.test(name)) return <At at={text} />;
  if (!CODE.includes(name) && !text.includes('\n')) return <Linked text={text} />;
  return (
    <pre>
      <Linked text={text} />
    </pre>
  );
}

function figureOf(name: string, value: number): string {
  if (/^ms$|Ms$/.test(name)) return duration(value);
  if (/bytes$/i.test(name)) return size(value);
  return /^(time|began|lastSeen|firstSeen)$/.test(name) && value > 1e12 ? exactClock(value) : String(value);
}

/** These say what they are. */
const UNLABELLED = [
  'at',
  'name',
  'kind',
  'step',
  'url',
  'method',
  'message',
  'code',
  'fullPath',
  'injector',
  'ms',
  ...STATUSES,
];

function Line({ of }: { of: object }): JSX.Element {
  return (
    <div class="ng-line">
      {membersOf(of).map(([key, value]) => (
        <div key={key} class={key === 'name' ? 'ng-name' : undefined}>
          {!UNLABELLED.includes(key) && <span class="muted">{wordsOf(key).toLowerCase()} </span>}
          <Fact name={key} value={value} />
        </div>
      ))}
    </div>
  );
}
