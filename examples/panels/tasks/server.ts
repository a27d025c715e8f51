// The server behind the task list, over stdio. Its argument is the built panel.

import { readFileSync } from 'node:fs';
import {
  RESOURCE_MIME_TYPE,
  registerAppResource,
  registerAppTool,
} from '@modelcontextprotocol/ext-apps/server';
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const PANEL = 'ui://tasks/panel.html';
const html = readFileSync(process.argv[2] ?? new URL('dist/index.html', import.meta.url), 'utf8');
const tasks = [{ title: 'Water the plants', done: false }];
const server = new McpServer({ name: 'tasks', version: '1.0.0' });
const listing = () => ({ content: [], structuredContent: { tasks } });

registerAppTool(
  server,
  'list_tasks',
  { inputSchema: z.object({ list: z.string().optional() }), _meta: { ui: { resourceUri: PANEL } } },
  listing,
);
registerAppTool(
  server,
  'add_task',
  {
    inputSchema: z.object({ title: z.string(), priority: z.string() }),
    _meta: { ui: { visibility: ['app'] } },
  },
  ({ title }) => {
    tasks.push({ title, done: false });
    return listing();
  },
);
registerAppResource(server, 'panel', PANEL, {}, () => ({
  contents: [{ uri: PANEL, mimeType: RESOURCE_MIME_TYPE, text: html }],
}));

await server.connect(new StdioServerTransport());
