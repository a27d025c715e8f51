import type { JSX } from 'preact';
import { shellWord } from '../format.ts';
import { about } from '../state/connection.ts';
import { Snippet } from '../ui/Text.tsx';

export function Welcome(): JSX.Element {
  const { binary = 'oriel', home } = about.value ?? {};
  const env = home ? `, "env": { "ORIEL_HOME": ${JSON.stringify(home)} }` : '';
  const oriel = `${home ? `ORIEL_HOME=${shellWord(home)} ` : ''}${shellWord(binary)}`;
  return (
    <main class="welcome">
      <div>
        <h2>
          <span class="live" /> Waiting for traffic
        </h2>
        <p>
          In your client's MCP config, put the tap in front of a server. What follows <code>"--"</code> is the
          server's own command. Then restart the client.
        </p>
        <Snippet
          text={`"command": ${JSON.stringify(binary)}, "args": ["tap", "--", "node", "server.js"]${env}`}
        />
        <p>For a server on HTTP, start the proxy, and give your client the URL that it prints.</p>
        <Snippet text={`${oriel} proxy http://localhost:3000/mcp`} />
        <p>Or look around first, with a built-in client and two servers.</p>
        <Snippet text={`${oriel} demo`} />
      </div>
    </main>
  );
}
