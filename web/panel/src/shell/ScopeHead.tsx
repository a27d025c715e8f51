// What is on show, and what can be done with it.

import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { counted, duration, millis, shellWord, size, when } from '../format.ts';
import { exportFile, pin, remove, sendSpans } from '../state/actions.ts';
import { about } from '../state/connection.ts';
import { useAnswer } from '../state/load.ts';
import { href } from '../state/route.ts';
import {
  edits,
  filters,
  isFiltered,
  runId,
  scope,
  scoped,
  scopeSessions,
  sessionId,
} from '../state/scope.ts';
import { feed } from '../state/traffic.ts';
import type { Session } from '../types.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Server } from '../ui/marks.tsx';
import { Scroll } from '../ui/Scroll.tsx';
import { SessionState } from './Sidebar.tsx';

/** A run with more sessions than this is pinned and deleted from the command line. */
const MAX_SESSIONS = 500;
const MAX_CRASHES = 3;

export function ScopeHead(): JSX.Element {
  const body = { filters: [scope.value], limit: MAX_SESSIONS + 1, edits: edits.value };
  const { value } = useAnswer<Session[]>('sessions', scope.value && feed.value ? body : undefined);
  useLayoutEffect(() => {
    scopeSessions.value = value;
  }, [value]);
  const sessions = value ?? [];
  const session = sessionId.value === undefined ? undefined : sessions[0];
  return (
    <>
      <header class="scope">
        {session ? <SessionTitle session={session} /> : <RunTitle sessions={sessions} />}
        <Actions sessions={sessions.length > MAX_SESSIONS ? [] : sessions} />
      </header>
      {session && <SessionNotes session={session} />}
      {!session &&
        sessions
          .filter(({ crashed }) => crashed)
          .slice(0, MAX_CRASHES)
          .map(({ id, server, ending }) => (
            <a key={id} class="alert clip" href={href(scoped({ session: String(id) }))}>
              <strong>{server}</strong> crashed: {ending}
            </a>
          ))}
    </>
  );
}

function RunTitle({ sessions }: { sessions: Session[] }): JSX.Element {
  if (!scope.value) return <h2>{scope.value === '' ? 'All recordings' : 'Recordings'}</h2>;
  const client = sessions.find((session) => session.client)?.client;
  const servers = new Set(sessions.map(({ server }) => server));
  return (
    <>
      <h2>{runId.value === undefined ? `Session ${sessionId.value}` : `Run ${runId.value}`}</h2>
      <span class="facts">
        {client && <span>{`${client.name} ${client.version ?? ''}`}</span>}
        {servers.size > 0 && <span>{counted(servers.size, 'server')}</span>}
        {sessions.some(({ imported }) => imported) && <span>imported</span>}
      </span>
    </>
  );
}

function SessionTitle({ session }: { session: Session }): JSX.Element {
  const { id, client, protocol, transport, startedAt, endedAt, bytes, imported } = session;
  return (
    <>
      <h2>
        <Server name={session.server} />
      </h2>
      <SessionState session={session} />
      <span class="facts">
        <span>{`session ${id}`}</span>
        {client && <span>{`${client.name} ${client.version ?? ''}`}</span>}
        {protocol && <span>{`MCP ${protocol}`}</span>}
        <span>{transport}</span>
        <span>{when(millis(startedAt))}</span>
        {endedAt && <span>{duration(millis(endedAt) - millis(startedAt))}</span>}
        <span>{size(bytes)}</span>
        {imported && <span>imported</span>}
      </span>
    </>
  );
}

function SessionNotes({ session }: { session: Session }): JSX.Element {
  const { url, command = [], ending, crashed, lastStderr, missedFrames, prunedFrames } = session;
  const source = url ?? command.map(shellWord).join(' ');
  const notes = [
    ...session.notes,
    missedFrames > 0 && `${counted(missedFrames, 'frame')} could not be recorded.`,
    prunedFrames > 0 && `The oldest ${counted(prunedFrames, 'frame')} had to make room.`,
  ].filter(Boolean);
  return (
    <>
      <p class="scope-source">
        <code class="clip" title={source}>
          {source}
        </code>
        {!crashed && ending && <span class="clip">{`Ended: ${ending}`}</span>}
      </p>
      {notes.length > 0 && <p class="banner">{notes.join(' ')}</p>}
      {crashed && (
        <details class="alert">
          <summary>
            Crashed: {ending}.{' '}
            {lastStderr.length > 0 ? 'See its last stderr.' : 'It wrote nothing to stderr.'}
          </summary>
          <Scroll>
            <pre>{lastStderr.join('\n')}</pre>
          </Scroll>
        </details>
      )}
    </>
  );
}

function Actions({ sessions }: { sessions: Session[] }): JSX.Element {
  const [asking, setAsking] = useState<'delete' | 'export'>();
  const close = (): void => setAsking(undefined);
  const ids = sessions.map(({ id }) => id);
  const isPinned = sessions.every(({ pinned }) => pinned);
  const mayChange = ids.length > 0 && !about.value?.readOnly;
  const exportAs = (format: 'jsonl' | 'har') => (): void => {
    close();
    void exportFile(filters.value ?? [], `oriel-${scope.value?.replace(':', '-') || 'recordings'}`, format);
  };
  return (
    <span class="actions">
      {mayChange && (
        <Button
          icon="pin"
          label="Pinned sessions are kept when old recordings are dropped"
          pressed={isPinned}
          onClick={() => pin(ids, !isPinned)}
        >
          {isPinned ? 'Pinned' : 'Pin'}
        </Button>
      )}
      <Button icon="export" onClick={() => setAsking('export')}>
        Export
      </Button>
      {sessionId.value !== undefined && ids.map((id) => <SendSpans key={id} session={id} />)}
      {mayChange && (
        <Button icon="trash" onClick={() => setAsking('delete')}>
          Delete
        </Button>
      )}
      {asking === 'export' && (
        <Dialog title="Export" onClose={close}>
          <p>
            {isFiltered.value && 'Only what the filters match is exported. '}Secrets are masked. A recording
            can be imported again; a HAR opens in a browser's Network tab.
          </p>
          <footer>
            <Button look="outlined" onClick={exportAs('har')}>
              HAR
            </Button>
            <Button look="primary" onClick={exportAs('jsonl')}>
              Recording
            </Button>
          </footer>
        </Dialog>
      )}
      {asking === 'delete' && (
        <Dialog title={`Delete ${counted(ids.length, 'session')}?`} onClose={close}>
          <p>{consequences(sessions)}</p>
          <footer>
            <Button look="outlined" onClick={close}>
              Cancel
            </Button>
            <Button
              look="primary danger"
              onClick={() => {
                close();
                void remove(ids);
              }}
            >
              Delete for good
            </Button>
          </footer>
        </Dialog>
      )}
    </span>
  );
}

function SendSpans({ session }: { session: number }): JSX.Element | null {
  const [step, setStep] = useState<'asking' | 'sending'>();
  const close = (): void => setStep(undefined);
  const collector = about.value?.collector;
  if (!collector) return null;
  return (
    <>
      <Button icon="play" disabled={step === 'sending'} onClick={() => setStep('asking')}>
        Send spans
      </Button>
      {step === 'asking' && (
        <Dialog title="Send spans" onClose={close}>
          <p>
            Each call of this session{isFiltered.value && ', whatever the filters show,'} goes to{' '}
            <code>{collector.endpoint}</code> as an OpenTelemetry span,{' '}
            {collector.payloads ? 'with its arguments and result, masked' : 'without its arguments or result'}
            .
          </p>
          <footer>
            <Button look="outlined" onClick={close}>
              Cancel
            </Button>
            <Button
              look="primary"
              onClick={() => {
                setStep('sending');
                void sendSpans(session).then(close);
              }}
            >
              Send
            </Button>
          </footer>
        </Dialog>
      )}
    </>
  );
}

function consequences(sessions: Session[]): string {
  const calls = sessions.reduce((sum, session) => sum + session.calls, 0);
  return [
    `This erases ${counted(calls, 'call')} from the disk${isFiltered.value ? ', whatever the filters show' : ''}.`,
    sessions.some(({ runs }) => runs.length > 1) && 'Some of them are in other runs.',
    sessions.some(({ pinned }) => pinned) && 'Pinned sessions go too.',
    sessions.some(({ status }) => status === 'live') && 'Live sessions go on recording.',
  ]
    .filter(Boolean)
    .join(' ');
}
