import type { JSX } from 'preact';
import type { Call } from '../state/call.ts';
import type { Headers } from '../types.ts';
import { Scroll } from '../ui/Scroll.tsx';

export function Http({ call: { http = [] } }: { call: Call }): JSX.Element {
  const request = http.find((event) => event.http === 'request');
  const response = http.find((event) => event.http === 'response');
  const closed = http.find((event) => event.http === 'closed');
  const ending = closed?.error ?? (closed?.by === 'client' ? 'the client hung up' : undefined);
  return (
    <div class="tab-body sides">
      <Head title="Request" line={request && `${request.method} ${request.url}`} headers={request?.headers} />
      <Head
        title="Response"
        line={[response ? `HTTP ${response.status}` : 'none', ending].filter(Boolean).join(' · ')}
        headers={response?.headers}
      />
    </div>
  );
}

function Head({
  title,
  line,
  headers = [],
}: {
  title: string;
  line?: string;
  headers?: Headers;
}): JSX.Element {
  return (
    <section class="side" aria-label={`${title} headers`}>
      <header class="side-head">
        <h3>{title}</h3>
        <code class="clip" title={line}>
          {line}
        </code>
      </header>
      <Scroll look="prose">
        <dl class="pairs mono">
          {headers.map(([name, value]) => [<dt key="name">{name}</dt>, <dd key="value">{value}</dd>])}
        </dl>
      </Scroll>
    </section>
  );
}
