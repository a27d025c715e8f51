// An HTTP server that does as little as it can, so that the time measured is the proxy's.

import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const result = { content: [{ type: 'text', text: 'x'.repeat(200) }] };

const server = createServer(async (request, response) => {
  const { id, params } = await json(request);
  const reply = JSON.stringify({ jsonrpc: '2.0', id, result });
  const isStream = params.name === 'sse';
  response.setHeader('content-type', isStream ? 'text/event-stream' : 'application/json');
  if (isStream) response.write(`event: message\ndata: ${reply}\n\n`);
  response.end(isStream ? undefined : reply);
});

server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
