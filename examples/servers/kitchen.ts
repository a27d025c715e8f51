// An MCP server on the TypeScript SDK that speaks both protocol eras. Node 24 runs it as it is:
//
//   node kitchen.ts              stdio
//   node kitchen.ts --port 3000  Streamable HTTP on 127.0.0.1 (0 picks a free port)
//
// Over HTTP, legacy clients are served without a session, so `order` and `suggest` cannot ask them anything.

import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import {
  localhostHostValidation,
  localhostOriginValidation,
  toNodeHandler,
} from '@modelcontextprotocol/node';
import {
  acceptedContent,
  type CallToolResult,
  createMcpHandler,
  inputRequired,
  inputResponse,
  McpServer,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const MENU_URI = 'kitchen://menu';
const menu = ['soup', 'bread'];

const say = (text: string): CallToolResult => ({ content: [{ type: 'text', text }] });

function kitchen(announceMenu: (server: McpServer) => void | Promise<void>): McpServer {
  const server = new McpServer(
    { name: 'kitchen', version: '1.0.0' },
    { capabilities: { resources: { subscribe: true } } },
  );

  server.registerResource('menu', MENU_URI, { mimeType: 'text/plain' }, () => ({
    contents: [{ uri: MENU_URI, text: menu.join('\n') }],
  }));

  server.registerTool(
    'echo',
    { description: 'Repeats the text.', inputSchema: z.object({ text: z.string() }) },
    ({ text }) => say(text),
  );

  server.registerTool('burn', { description: 'Always fails.' }, () => ({
    ...say('The toast is burnt.'),
    isError: true,
  }));

  server.registerTool(
    'simmer',
    { description: 'Answers after a silent wait.', inputSchema: z.object({ ms: z.number() }) },
    async ({ ms }, { mcpReq }) => {
      await sleep(ms, undefined, { signal: mcpReq.signal });
      return say(`Simmered for ${ms} ms.`);
    },
  );

  server.registerTool(
    'bake',
    {
      description: 'Reports progress at each step.',
      inputSchema: z.object({ steps: z.number().int(), stepMs: z.number().default(20) }),
    },
    async ({ steps, stepMs }, { mcpReq }) => {
      const progressToken = mcpReq._meta?.progressToken;
      for (let progress = 1; progress <= steps; progress++) {
        if (progressToken !== undefined) {
          const params = { progressToken, progress, total: steps };
          await mcpReq.notify({ method: 'notifications/progress', params });
        }
        await sleep(stepMs, undefined, { signal: mcpReq.signal });
      }
      return say(`Baked in ${steps} steps.`);
    },
  );

  // The SDK turns `inputRequired` into a retry by a modern client, or a request to a legacy one.
  server.registerTool(
    'order',
    { description: 'Asks the user whom the dish is for.', inputSchema: z.object({ dish: z.string() }) },
    ({ dish }, { mcpReq }) => {
      const requestedSchema = z.object({ name: z.string() });
      if (inputResponse(mcpReq.inputResponses, 'guest').kind === 'missing') {
        const guest = inputRequired.elicit({ message: `Who is the ${dish} for?`, requestedSchema });
        return inputRequired({ inputRequests: { guest }, requestState: `order:${dish}` });
      }
      const guest = acceptedContent(mcpReq.inputResponses, 'guest', requestedSchema);
      return say(guest ? `One ${dish} for ${guest.name}.` : 'Nothing was ordered.');
    },
  );

  server.registerTool('suggest', { description: "Asks the client's model for a dish." }, ({ mcpReq }) => {
    const answer = inputResponse(mcpReq.inputResponses, 'idea');
    if (answer.kind === 'sampling') {
      const blocks = [answer.result.content].flat();
      return say(blocks.map((block) => (block.type === 'text' ? block.text : '')).join(''));
    }
    const idea = inputRequired.createMessage({
      messages: [{ role: 'user', content: { type: 'text', text: 'Suggest a dish.' } }],
      maxTokens: 50,
    });
    return inputRequired({ inputRequests: { idea } });
  });

  server.registerTool(
    'add_dish',
    {
      description: 'Changes the menu and tells its subscribers.',
      inputSchema: z.object({ dish: z.string() }),
    },
    async ({ dish }) => {
      menu.push(dish);
      await announceMenu(server);
      return say(`The menu has ${menu.length} dishes.`);
    },
  );

  return server;
}

function serveHttp(port: number): void {
  const handler = createMcpHandler(() => kitchen((): void => handler.notify.resourceUpdated(MENU_URI)));
  const handle = toNodeHandler(handler);
  const guards = [localhostHostValidation(), localhostOriginValidation()];
  const http = createServer((request, response) => {
    if (guards.every((allows) => allows(request, response))) void handle(request, response);
  });
  http.listen(port, '127.0.0.1', () => {
    console.error(`listening on http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`);
  });
}

const { port } = parseArgs({ options: { port: { type: 'string' } } }).values;
if (port === undefined)
  serveStdio(() => kitchen(({ server }) => server.sendResourceUpdated({ uri: MENU_URI })));
else serveHttp(Number(port));
