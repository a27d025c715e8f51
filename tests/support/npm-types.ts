// Never run: npm-package.test.mjs type-checks it against the built package.

import * as v2 from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { NodeStreamableHTTPServerTransport } from '@modelcontextprotocol/node';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { McpServer as ServerV2 } from '@modelcontextprotocol/server';
import { interact, TransportInterceptor } from 'oriel';
import { oriel as mount } from 'oriel/express';
import { connect } from 'oriel/probe';
import { oriel } from 'oriel/vite';
import { defineConfig } from 'vite';

const [info, url, command] = [{ name: 'a', version: '1' }, new URL('http://localhost/'), 'a'] as const;
declare const anyV1: Transport;
declare const anyV2: v2.Transport;

const http = new TransportInterceptor(new StreamableHTTPClientTransport(url), { record: false });
await http.terminateSession();
await new Client(info).connect(http.on('tool:end', ({ latencyMs }) => latencyMs.toFixed()));
await new Client(info).connect(new TransportInterceptor(new StdioClientTransport({ command })));
await new Client(info).connect(new TransportInterceptor(new SSEClientTransport(url)));
await new Client(info).connect(new TransportInterceptor(anyV1));
await new McpServer(info).connect(new TransportInterceptor(new StdioServerTransport()));
await new McpServer(info).connect(new TransportInterceptor(new InMemoryTransport()));
await new v2.Client(info).connect(new TransportInterceptor(new StdioV2({ command })));
await new v2.Client(info).connect(new TransportInterceptor(new v2.StreamableHTTPClientTransport(url)));
await new v2.Client(info).connect(new TransportInterceptor(anyV2));
await new ServerV2(info).connect(new TransportInterceptor(new NodeStreamableHTTPServerTransport()));

const bare: TransportInterceptor = http;
await new Client(info).connect(bare);
await new v2.Client(info).connect(bare);

// @ts-expect-error: a client is no transport.
new TransportInterceptor(new Client(info));
// @ts-expect-error: a call that has only started has no result.
http.on('tool:start', ({ result }) => result);
// @ts-expect-error: there is no such step.
await interact({ html: '', steps: [{ action: { type: 'clack' } }] });

defineConfig({ plugins: [oriel({ port: 6898, agent: { readOnly: true } })] });
await mount({ base: '/tools/', auth: false }).ready;
connect({ platform: 'nativescript', WebSocket })();
// @ts-expect-error: a port is a number.
oriel({ port: '6898' });
