// Edits a call's arguments, and sends it to a server that the config names.

import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { counted, duration } from '../format.ts';
import { type JsonNode, parseLazily } from '../json/lazy.ts';
import { Tree } from '../json/Tree.tsx';
import { ask, messageOf } from '../state/api.ts';
import type { Call } from '../state/call.ts';
import { about } from '../state/connection.ts';
import { Button } from '../ui/Button.tsx';
import { Scroll } from '../ui/Scroll.tsx';
import { Select } from '../ui/Select.tsx';
import { Empty, Snippet, Unmask } from '../ui/Text.tsx';
import { Changes, type Difference } from '../views/Changes.tsx';

interface Sent {
  case: Difference & { reason?: string; needsAllow?: boolean; durationMs: number | null };
  response: string | null;
}

const NOT_ALONE = /^(initialize|server\/discover|subscriptions\/|tasks\/)/;
const MAX_INDENTED_DEPTH = 32;

export const canResend = ({ kind, from, method, request }: Call): unknown =>
  about.value?.servers && kind === 'call' && from === 'client' && request && !NOT_ALONE.test(method ?? '');

/** Indents without parsing, so that big numbers stay exact. */
function indented(node: JsonNode, depth = 0, members = node.children): string {
  if (!['object', 'array'].includes(node.type) || depth > MAX_INDENTED_DEPTH) return node.raw;
  const [open, close] = node.type === 'object' ? '{}' : '[]';
  const margin = `\n${'  '.repeat(depth)}`;
  const lines = members.map(
    (it) =>
      `${margin}  ${node.type === 'object' ? `${JSON.stringify(it.key)}: ` : ''}${indented(it, depth + 1)}`,
  );
  return `${open}${lines.join(',')}${lines.length > 0 ? margin : ''}${close}`;
}

function argumentsOf({ method, request }: Call): string {
  const hasOwn = method === 'tools/call' || method === 'prompts/get';
  const node = hasOwn ? request?.get('params', 'arguments') : request?.get('params');
  return node?.type === 'object'
    ? indented(
        node,
        0,
        node.children.filter(({ key }) => hasOwn || key !== '_meta'),
      )
    : '{}';
}

export function Resend({ call }: { call: Call }): JSX.Element {
  const servers = about.value?.servers ?? [];
  const recorded = useMemo(() => argumentsOf(call), [call]);
  const [edited, setEdited] = useState<string>();
  const [server, setServer] = useState(servers.includes(call.server) ? call.server : undefined);
  const [state, setState] = useState<{ isBusy?: boolean; sent?: Sent; error?: string }>({});
  if (servers.length === 0) return <NoServers name={call.server} />;

  async function send(allow: string[]): Promise<void> {
    setState({ isBusy: true });
    try {
      setState({
        sent: await ask('resend', { call: call.id, arguments: edited ?? recorded, server, allow }),
      });
    } catch (error) {
      setState({ error: messageOf(error) });
    }
  }
  const name = call.tool ?? call.method ?? '';
  const options = servers.map((it): [string, string] => [it, it]);
  return (
    <>
      <div class="tab-tools">
        <Select
          label="Server"
          value={server}
          options={server ? options : [['', 'Pick a server'], ...options]}
          onChange={(to) => {
            setServer(to);
            setState({});
          }}
        />
        <Button look="primary" icon="play" disabled={!server || state.isBusy} onClick={() => send([])}>
          Send
        </Button>
      </div>
      <div class="resend">
        <textarea
          class="mono"
          aria-label="Arguments"
          spellcheck={false}
          value={edited ?? recorded}
          onInput={({ currentTarget }) => setEdited(currentTarget.value)}
        />
        <section aria-label="Outcome" aria-live="polite">
          {state.sent?.case.needsAllow ? (
            <Empty>
              <p>{`Not sent: ${state.sent.case.reason}, so it may change something.`}</p>
              <Button look="primary danger" onClick={() => send([name])}>{`Run ${name} for real`}</Button>
            </Empty>
          ) : (
            <Outcome {...state} />
          )}
        </section>
      </div>
    </>
  );
}

function Outcome({ isBusy, sent, error }: { isBusy?: boolean; sent?: Sent; error?: string }): JSX.Element {
  const root = useMemo(() => sent?.response && parseLazily(sent.response), [sent]);
  if (error || sent?.case.reason) return <p class="alert">{error ?? `No result: ${sent?.case.reason}`}</p>;
  if (!sent || !root)
    return <Empty>{isBusy ? 'Sending…' : 'Edit the arguments, and send the call again.'}</Empty>;
  const changes = (sent.case.changes?.length ?? 0) + (sent.case.omitted ?? 0);
  const verdict =
    changes > 0 ? `${counted(changes, 'change')} from the recorded one` : 'no change from the recorded one';
  return (
    // A live response is not stored, so there is nothing to unmask it from.
    <Unmask.Provider value={undefined}>
      <Tree title="Response" note={`${duration(sent.case.durationMs ?? 0)}, ${verdict}`} root={root} />
      {(sent.case.changes || sent.case.notCompared) && (
        <Scroll>
          <table class="diff" aria-label="Recorded, and now">
            <tbody>
              <Changes difference={sent.case} />
            </tbody>
          </table>
        </Scroll>
      )}
    </Unmask.Provider>
  );
}

function NoServers({ name }: { name: string }): JSX.Element {
  return (
    <Empty>
      <p>
        To send a call again, name its server in <code>oriel.config.json</code> and restart{' '}
        <code>oriel serve</code>.
      </p>
      <Snippet
        text={`{ "servers": { ${JSON.stringify(name)}: { "command": "node", "args": ["server.js"] } } }`}
      />
    </Empty>
  );
}
