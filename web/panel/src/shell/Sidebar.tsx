import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { counted, millis, when } from '../format.ts';
import { importFiles } from '../state/actions.ts';
import { about } from '../state/connection.ts';
import { useAnswer } from '../state/load.ts';
import { href } from '../state/route.ts';
import { edits, RUNS_PER_PAGE, runId, runLimit, runs, scope, scoped, sessionId } from '../state/scope.ts';
import { feed } from '../state/traffic.ts';
import type { Run, Session } from '../types.ts';
import { Button } from '../ui/Button.tsx';
import { colourOf } from '../ui/colours.ts';
import { Icon } from '../ui/Icon.tsx';
import { Server } from '../ui/marks.tsx';

const SESSIONS_PER_PAGE = 20;

/** The first rows come before anything that counts. */
function useSessions(filter: string | undefined, limit: number): Session[] {
  const body = filter && feed.value ? { filters: [filter], limit, edits: edits.value } : undefined;
  const { value, stale } = useAnswer<Session[]>('sessions', body);
  return (filter && (value ?? stale)) || [];
}

export function Sidebar(): JSX.Element {
  const picker = useRef<HTMLInputElement>(null);
  const pinned = useSessions('is:pinned', 200);
  const waiting = useSessions('is:live', 50).filter((session) => session.runs.length === 0);
  const listed = runs.value ?? [];
  const holdsSession = ({ sessions }: Run): boolean => sessions.includes(sessionId.value ?? 0);
  const open = runId.value ?? listed.find(holdsSession)?.id;
  return (
    <nav class="sidebar" aria-label="Runs and sessions">
      <div class="sidebar-head">
        <a class="item" href={href(scoped({ run: 'all' }))} aria-current={scope.value === '' && 'true'}>
          All recordings
        </a>
        {!about.value?.readOnly && (
          <Button
            icon="import"
            label="Import a file, or drop one here"
            onClick={() => picker.current?.click()}
          />
        )}
        <input
          type="file"
          multiple
          hidden
          ref={picker}
          onChange={({ currentTarget }) => {
            void importFiles([...(currentTarget.files ?? [])]);
            currentTarget.value = '';
          }}
        />
      </div>
      <Group title="Waiting for a first call" sessions={waiting} />
      <Group title="Pinned" sessions={pinned} />
      {listed.length > 0 && <h2>Runs</h2>}
      {listed.map((run) => (
        <RunItem key={run.id} run={run} isOpen={run.id === open} />
      ))}
      {listed.length >= runLimit.value && (
        <Button onClick={() => (runLimit.value += RUNS_PER_PAGE)}>Older runs</Button>
      )}
    </nav>
  );
}

function Group({ title, sessions }: { title: string; sessions: Session[] }): JSX.Element {
  return (
    <>
      {sessions.length > 0 && <h2>{title}</h2>}
      {sessions.map((session) => (
        <SessionItem key={session.id} session={session} />
      ))}
    </>
  );
}

function RunItem({ run, isOpen }: { run: Run; isOpen: boolean }): JSX.Element {
  const [limit, setLimit] = useState(SESSIONS_PER_PAGE);
  const sessions = useSessions(isOpen ? `run:${run.id}` : undefined, limit);
  return (
    <div class="run">
      <a
        class="item"
        href={href(scoped({ run: String(run.id) }))}
        aria-current={runId.value === run.id && 'true'}
      >
        <span class="item-line">
          <strong class="clip">{run.client ?? 'Unknown client'}</strong>
          {run.live && <span class="live" role="img" aria-label="live" />}
          <span class="item-end">{when(millis(run.startedAt))}</span>
        </span>
        {!isOpen && (
          <span class="item-line muted">
            {run.servers.slice(0, 6).map((server) => (
              <span key={server} class="server dot" style={colourOf(server)} />
            ))}
            <span class="clip">{run.servers.join(', ')}</span>
          </span>
        )}
      </a>
      {sessions.map((session) => (
        <SessionItem key={session.id} session={session} />
      ))}
      {sessions.length >= limit && (
        <Button onClick={() => setLimit(limit + 5 * SESSIONS_PER_PAGE)}>More sessions</Button>
      )}
    </div>
  );
}

function SessionItem({ session }: { session: Session }): JSX.Element {
  const { id, server, calls, failures, protocol, pinned } = session;
  return (
    <a
      class="item session"
      href={href(scoped({ session: String(id) }))}
      aria-current={sessionId.value === id && 'true'}
    >
      <span class="item-line">
        <Server name={server} />
        {pinned && <Icon name="pin" />}
        <span class="item-end">
          <SessionState session={session} />
        </span>
      </span>
      <span class="item-line muted">
        <span class="nowrap">{counted(calls, 'call')}</span>
        {failures > 0 && <span class="failed nowrap">{counted(failures, 'failed', 'failed')}</span>}
        <span class="item-end clip">{protocol && `MCP ${protocol}`}</span>
      </span>
    </a>
  );
}

export function SessionState({ session }: { session: Session }): JSX.Element {
  const { status, crashed, signal, exitCode } = session;
  if (status === 'live')
    return (
      <span class="badge" data-status="live">
        live
      </span>
    );
  const exit = signal ?? (exitCode === null ? undefined : `exit ${exitCode}`);
  if (crashed)
    return (
      <span class="badge" data-status="error">
        {exit ?? 'crashed'}
      </span>
    );
  return <span class="muted">{exit ?? 'ended'}</span>;
}
