// Two sessions side by side.

import type { JSX } from 'preact';
import { count, counted, duration, millis, when } from '../format.ts';
import { ask } from '../state/api.ts';
import { useAnswer, useLoaded } from '../state/load.ts';
import { route } from '../state/route.ts';
import { goWithin, hrefWithin, scopeSessions } from '../state/scope.ts';
import type { Session } from '../types.ts';
import { Button } from '../ui/Button.tsx';
import { Scroll } from '../ui/Scroll.tsx';
import { Select } from '../ui/Select.tsx';
import { Empty } from '../ui/Text.tsx';
import { usePaged } from '../ui/usePaged.tsx';
import { Changes, type Difference } from './Changes.tsx';

interface Figures {
  calls: number;
  errorRate: number;
  p50Ms: number | null;
  p95Ms: number | null;
}

interface ToolChange {
  name: string;
  status: 'added' | 'removed' | 'changed';
  breaking: boolean;
  details: { path: string; what: string; breaking: boolean }[];
}

interface Results {
  same: number;
  different: number;
  notCompared: number;
  onlyLeft: number;
  onlyRight: number;
  unpaired?: { isLeft: boolean; name: string; preview: string; call: number }[];
  masked: [string, string][];
  differences: (Difference & { name: string; preview: string; frames: number[]; calls: number[] })[];
  omitted?: number;
}

interface Report {
  notes?: string[];
  tools: ToolChange[] | null;
  results: Results;
  figures: { name: string; left: Figures | null; right: Figures | null }[];
}

const LISTED_SESSIONS = 200;
const BADGES = { added: 'ok', removed: 'error', changed: 'timeout' };

const MEASURES: Record<string, (figures: Figures) => string | undefined> = {
  Calls: ({ calls }) => count(calls),
  'Error rate': ({ errorRate }) => `${Math.ceil(errorRate * 1000) / 10}%`,
  p50: ({ p50Ms }) => (p50Ms === null ? undefined : duration(p50Ms)),
  p95: ({ p95Ms }) => (p95Ms === null ? undefined : duration(p95Ms)),
};

export function Sessions(): JSX.Element {
  const { value: sessions, error } = useAnswer<Session[]>('sessions', {
    filters: [],
    limit: LISTED_SESSIONS,
  });
  if (!sessions) return <Empty>{error ?? 'Loading…'}</Empty>;
  // Until others are picked: the newest on show, and the one before it of the same server.
  const { a, b, ignore } = route.value;
  const right = Number(b) || Math.max(0, ...(scopeSessions.value ?? sessions).map(({ id }) => id));
  const { server } = sessions.find(({ id }) => id === right) ?? {};
  const left = Number(a) || sessions.find((it) => it.id < right && it.server === server)?.id;
  const options = sessions.map(({ id, server, startedAt }): [string, string] => [
    String(id),
    `${server} #${id}, ${when(millis(startedAt))}`,
  ]);
  const pair = { a: left ? String(left) : undefined, b: right ? String(right) : undefined };
  const isLive = sessions.some(({ id, status }) => (id === left || id === right) && status === 'live');
  return (
    <>
      <div class="toolbar pickers">
        <Select
          label="Session A"
          value={pair.a}
          options={[['', 'Session A'], ...options]}
          onChange={(a) => goWithin({ ...pair, a })}
        />
        <Button icon="compare" label="Swap the sessions" onClick={() => goWithin({ a: pair.b, b: pair.a })} />
        <Select
          label="Session B"
          value={pair.b}
          options={[['', 'Session B'], ...options]}
          onChange={(b) => goWithin({ ...pair, b })}
        />
        <label class="field">
          <input
            key={ignore}
            type="text"
            aria-label="Paths to ignore"
            placeholder="Paths to ignore, such as **.time content[*].text"
            spellcheck={false}
            defaultValue={ignore}
            onChange={({ currentTarget }) => goWithin({ ...pair, ignore: currentTarget.value })}
          />
        </label>
      </div>
      {left && right ? (
        <Compared left={left} right={right} isLive={isLive} />
      ) : (
        <Empty>Pick two sessions to compare.</Empty>
      )}
    </>
  );
}

function Compared({ left, right, isLive }: { left: number; right: number; isLive: boolean }): JSX.Element {
  const body = { left, right, ignore: route.value.ignore?.match(/(?:"[^"]*"|[^\s,])+/g) ?? [] };
  const { value, error } = useLoaded(JSON.stringify(body), {
    load: (signal) => ask<Report>('compare', body, signal),
    isFinal: () => !isLive,
  });
  const [figures, more] = usePaged(value?.figures ?? []);
  if (!value) return <Empty>{error ?? 'Comparing…'}</Empty>;
  return (
    <Scroll look="report">
      {value.notes?.map((note) => (
        <p key={note} class="muted">
          {note}
        </p>
      ))}
      {value.tools && <Tools tools={value.tools} />}
      <ResultList results={value.results} />
      <section aria-label="Error rates and latency">
        <table class="figures">
          <thead>
            <tr>
              {['A → B', ...Object.keys(MEASURES)].map((title) => (
                <th key={title} scope="col">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {figures.map(({ name, left, right }) => (
              <tr key={name}>
                <th scope="row">{name}</th>
                {Object.entries(MEASURES).map(([title, show]) => (
                  <td
                    key={title}
                    data-worse={title === 'Error rate' && (right?.errorRate ?? 0) > (left?.errorRate ?? 0)}
                  >
                    {[left, right].map((figures) => (figures && show(figures)) ?? '–').join(' → ')}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
        {more}
      </section>
    </Scroll>
  );
}

function Breaking({ is }: { is: boolean }): JSX.Element | null {
  return is ? <strong data-worse> breaking</strong> : null;
}

function Tools({ tools }: { tools: ToolChange[] }): JSX.Element {
  const breaking = tools.filter((tool) => tool.breaking).length;
  const [shown, more] = usePaged(tools);
  return (
    <section aria-label="Tools">
      <h3>
        Tools{' '}
        <span class="muted">
          {tools.length > 0 ? `${counted(tools.length, 'change')}, ${breaking} breaking` : 'the same'}
        </span>
      </h3>
      {shown.map(({ name, status, details }) => (
        <div key={name} class="tool-change">
          <span class="badge" data-status={BADGES[status]}>
            {status}
          </span>
          <div>
            <strong>{name}</strong>
            <Breaking is={status === 'removed'} />
            {details.map(({ path, what, breaking }) => (
              <p key={path + what}>
                <code>{path}</code> {what}
                <Breaking is={breaking} />
              </p>
            ))}
          </div>
        </div>
      ))}
      {more}
    </section>
  );
}

function ResultList({ results }: { results: Results }): JSX.Element {
  const { same, different, notCompared, onlyLeft, onlyRight, differences, masked, omitted } = results;
  const [shown, more] = usePaged(differences);
  const others = {
    'alike but for masked values': notCompared,
    'only in A': onlyLeft,
    'only in B': onlyRight,
    'not listed': omitted,
  };
  const summary = Object.entries(others).flatMap(([what, calls]) =>
    calls ? `, ${count(calls)} ${what}` : [],
  );
  return (
    <section aria-label="Results">
      <h3>
        Results{' '}
        <span class="muted">{`${count(same)} the same, ${count(different)} different${summary.join('')}`}</span>
      </h3>
      <table class="diff">
        {shown.map((it) => (
          <tbody key={String(it.frames)}>
            <tr>
              <th class="diff-part" scope="rowgroup" colSpan={3}>
                <a href={hrefWithin({ call: String(it.calls[0]), diff: String(it.calls[1]) })}>{it.name}</a>
                <span class="muted">{it.preview}</span>
              </th>
            </tr>
            <Changes difference={it} />
          </tbody>
        ))}
      </table>
      {more}
      {results.unpaired?.map(({ isLeft, name, preview, call }) => (
        <p key={`${isLeft}${call}`} class="tool-change muted">
          {`Only in ${isLeft ? 'A' : 'B'}: `}
          <a href={hrefWithin({ call: String(call), diff: undefined })}>{name}</a> {preview}
        </p>
      ))}
      {masked.map(([name, path]) => (
        <p key={name + path} class="tool-change muted">{`Masked, so not compared: ${path} of ${name}`}</p>
      ))}
    </section>
  );
}
