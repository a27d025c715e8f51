import type { JSX } from 'preact';
import { count, counted } from '../format.ts';
import { ask } from '../state/api.ts';
import { useLoaded } from '../state/load.ts';
import { filters, hrefWithin, isFiltered, runId, scopeSessions, sessionId } from '../state/scope.ts';
import { selectedId } from '../state/traffic.ts';
import { Server } from '../ui/marks.tsx';
import { Scroll } from '../ui/Scroll.tsx';
import { Empty } from '../ui/Text.tsx';
import { usePaged } from '../ui/usePaged.tsx';

interface Finding {
  rule: string;
  severity: 'error' | 'warning' | 'info';
  message: string;
  fix: string;
  count: number;
  server: string;
  session: number;
  frame: number | null;
  call?: number;
  quote: string | null;
  stderr?: string[];
  spec: { revision: string; section: string; url: string };
}

interface Report {
  notes?: string[];
  sessions: number[];
  calls: number;
  findings: Finding[];
}

const BADGES = { error: 'error', warning: 'timeout', info: 'cancelled' };

export function Problems(): JSX.Element {
  const body = filters.value && { filters: filters.value, run: runId.value };
  const hasEnded = scopeSessions.value?.some(
    ({ id, status }) => id === sessionId.value && status === 'ended',
  );
  const { value, error } = useLoaded(body && JSON.stringify(body), {
    load: (signal) => ask<Report>('problems', body, signal),
    isFinal: () => hasEnded === true,
  });
  const [shown, more] = usePaged(value?.findings ?? [], 50);
  if (!value) return <Empty>{error ?? 'Checking…'}</Empty>;
  const { findings, sessions, calls, notes = [] } = value;
  if (sessions.length === 0) return <Empty>No session to check.</Empty>;
  const of = (severity: string): number => findings.filter((it) => it.severity === severity).length;
  const tally = `${counted(of('error'), 'error')}, ${counted(of('warning'), 'warning')}, ${count(of('info'))} info`;
  return (
    <Scroll look="report">
      <p role="status">
        <strong>{findings.length > 0 ? tally : 'No problems'}</strong>
        <span class="muted">
          {` in ${counted(calls, 'call')} of ${counted(sessions.length, 'session')}.`}
          {isFiltered.value && ' The filter picks sessions, and each is checked whole.'}
        </span>
      </p>
      {shown.map((finding) => (
        <Problem
          key={`${finding.rule} ${finding.session} ${finding.frame} ${finding.message}`}
          finding={finding}
        />
      ))}
      {more}
      {notes.map((note) => (
        <p key={note} class="muted">
          {note}
        </p>
      ))}
    </Scroll>
  );
}

function Problem({ finding }: { finding: Finding }): JSX.Element {
  const { severity, message, rule, server, session, frame, call, quote, stderr, fix, spec } = finding;
  const place = `session ${session}${frame ? `, frame ${frame}` : ''}`;
  return (
    <article class="problem" data-selected={call !== undefined && call === selectedId.value}>
      <header>
        <span class="badge" data-status={BADGES[severity]}>
          {severity}
        </span>
        <h3>{message}</h3>
        {finding.count > 1 && <span class="tag">{`${count(finding.count)} times`}</span>}
      </header>
      {(stderr || quote) && <pre>{stderr?.join('\n') ?? quote}</pre>}
      <p>{fix.split('`').map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</p>
      <footer>
        <Server name={server} />
        {call ? (
          <a href={hrefWithin({ call: String(call), diff: undefined })}>{place}</a>
        ) : (
          <span>{place}</span>
        )}
        <a href={spec.url} target="_blank" rel="noreferrer">{`${spec.revision} ${spec.section}`}</a>
        <code>{rule}</code>
      </footer>
    </article>
  );
}
