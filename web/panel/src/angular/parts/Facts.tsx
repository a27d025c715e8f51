// A tool's answer, as names and values. It shows whatever the tool tells an agent, so the two cannot drift apart.

import type { JSX } from 'preact';
import { duration, exactClock, size } from '../../format.ts';
import { Status } from './frame.tsx';
import { At, Linked } from './links.tsx';
import { Value } from './Value.tsx';

const STATUSES = ['status', 'outcome', 'verdict', 'severity', 'rating', 'state', 'fetchStatus'];
/** These hold the app's own data, whose names mean nothing here. */
const DATA = /^(value|params|queryParams|data|payload|details|variables|shows|key|\w*[hH]eaders)$/;
const CODE = ['code', 'stack', 'frame', 'server', 'client'];

export const wordsOf = (key: string): string =>
  key
    .replace(/([a-z])Ms$/, '$1')
    .replace(/[a-z](?=[A-Z])/g, '$& ')
    .toLowerCase()
    .replace(/^ms$/, 'took')
    .replace(/^./, (first) => first.toUpperCase())
    .replace(/\b(url|http|dom|gc)\b/gi, (word) => word.toUpperCase());

const isRecord = (value: unknown): value is object => typeof value === 'object' && value !== null;

function membersOf(of: object, without: string[]): [string, unknown][] {
  // A scan gives a place in two fields.
  const { file, line, column: _, ...rest } = of as Record<string, unknown>;
  const isEmpty = (value: unknown): boolean =>
    value == null || (isRecord(value) && !Object.keys(value).length);
  const members = Object.entries(file && line ? { ...rest, at: `${file}:${line}` } : of);
  return members.filter(([key, value]) => !without.includes(key) && !isEmpty(value));
}

export function Facts({ of, without = [] }: { of: object; without?: string[] }): JSX.Element {
  return (
    <dl class="pairs ng-facts">
      {membersOf(of, ['page', 'note', 'notes', 'dropped', ...without]).map(([key, value]) => [
        <dt key="name">{wordsOf(key)}</dt>,
        <dd key="value" data-wide={isBlock(key, value)}>
          <Fact name={key} value={value} />
        </dd>,
      ])}
    </dl>
  );
}

function isBlock(name: string, value: unknown): boolean {
  if (DATA.test(name)) return name.endsWith('Headers');
  if (Array.isArray(value)) return value.some(isRecord) || CODE.includes(name);
  return typeof value === 'string' && value.includes('\n');
}

function Fact({ name, value }: { name: string; value: unknown }): JSX.Element {
  if (DATA.test(name)) return <Value of={value} />;
  if (Array.isArray(value)) {
    if (CODE.includes(name) && !value.some(isRecord)) return <Fact name={name} value={value.join('\n')} />;
    if (!value.some(isRecord))
      return <Linked text={value.join(String(value[0]).endsWith('.') ? ' ' : ', ')} />;
    return (
      <ol class="ng-steps">
        {value.map((it, index) => (
          <li key={index}>{isRecord(it) ? <Line of={it} /> : String(it)}</li>
        ))}
      </ol>
    );
  }
  if (isRecord(value)) return <Line of={value} unit={name === 'phases' ? 'Ms' : ''} />;
  if (typeof value === 'boolean') return <>{value ? 'yes' : 'no'}</>;
  if (STATUSES.includes(name)) return <Status is={String(value)} />;
  if (typeof value === 'number') return <>{figureOf(name, value)}</>;
  const text = String(value);
  if (/^(startedAt|lastSeen|firstSeen)$/.test(name)) return <>{exactClock(Date.parse(text))}</>;
  if (/^at$|At$/.test(name)) return <At at={text} />;
  if (!CODE.includes(name) && !text.includes('\n')) return <Linked text={text} />;
  return (
    <pre>
      <Linked text={text} />
    </pre>
  );
}

function figureOf(name: string, value: number): string {
  if (/^ms$|Ms$|^(stale|gc)Time$/.test(name)) return duration(value);
  if (/bytes$/i.test(name)) return size(value);
  return /^(time|began|lastSeen)$/.test(name) && value > 1e12 ? exactClock(value) : String(value);
}

/** These are worth a word only when they are set. */
const QUIET_FLAGS = ['lazy', 'touched', 'dirty', 'disabled'];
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
  'path',
  'fullPath',
  'injector',
  'ms',
  ...STATUSES,
];

/** The short members come first, and a flag shows as a tag. */
function Line({ of, unit = '' }: { of: object; unit?: string }): JSX.Element {
  const isLong = ([key, value]: [string, unknown]): number => Number(isRecord(value) || CODE.includes(key));
  const members = membersOf(of, ['depth', 'hasChildren', 'fullPath' in of ? 'path' : '']);
  return (
    <div class="ng-line">
      {members
        .sort((a, b) => isLong(a) - isLong(b))
        .map(([key, value]) => {
          const words = wordsOf(key).toLowerCase();
          if (value === true && !DATA.test(key))
            return (
              <span key={key} class="tag">
                {words}
              </span>
            );
          if (value === false && QUIET_FLAGS.includes(key)) return null;
          return (
            <div key={key} class={['name', 'path', 'fullPath'].includes(key) ? 'ng-name' : undefined}>
              {!UNLABELLED.includes(key) && <span class="muted">{words} </span>}
              <Fact name={key + unit} value={value} />
            </div>
          );
        })}
    </div>
  );
}
