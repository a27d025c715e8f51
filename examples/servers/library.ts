// An MCP server on the TypeScript SDK in two releases, for `oriel replay` and `oriel diff` to tell apart.
//
//   node library.ts     the first
//   node library.ts 2   the second, with a regression and some breaking changes

import { appendFileSync } from 'node:fs';
import { type CallToolResult, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const isSecond = process.argv[2] === '2';
const annotations = { readOnlyHint: true };
const say = (text: string): CallToolResult => ({ content: [{ type: 'text', text }] });

function library(): McpServer {
  const server = new McpServer({ name: 'library', version: isSecond ? '2.0.0' : '1.0.0' });
  const shelf = z.enum(isSecond ? ['fiction', 'poetry'] : ['fiction', 'poetry', 'maps']).optional();
  const year = isSecond ? { year: z.number().optional() } : {};

  server.registerTool(
    'find',
    {
      description: 'Looks a book up.',
      annotations,
      inputSchema: z.object({ title: z.string(), shelf, ...year }),
      outputSchema: z.object({ title: z.string(), copies: z.number(), checkedAt: z.number() }),
    },
    ({ title }) => {
      const copies = isSecond && title === 'Emma' ? 0 : title.length;
      return { ...say(`${title}: ${copies}`), structuredContent: { title, copies, checkedAt: Date.now() } };
    },
  );

  server.registerTool(
    'account',
    {
      description: "Gives a reader's card.",
      annotations,
      inputSchema: z.object({ reader: z.string(), password: z.string().optional() }),
    },
    ({ reader }) => say(JSON.stringify({ reader, api_key: `card-${process.pid}-of-${reader}` })),
  );

  server.registerTool(
    'lend',
    { description: 'Adds a line to loans.txt.', inputSchema: z.object({ title: z.string() }) },
    ({ title }) => {
      if (isSecond) return { ...say('The ledger is <locked>.'), isError: true };
      appendFileSync('loans.txt', `${title}\n`);
      return say(`Lent ${title}.`);
    },
  );

  server.registerTool(isSecond ? 'opening_hours' : 'hours', { annotations }, () => say('9 to 5'));
  return server;
}

serveStdio(library);
