// Sessions with the example server that misbehaves to order.

import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { NODE, ROOT } from './paths.mjs';
import { line } from './rpc.mjs';
import { tapped } from './sandbox.mjs';

export const faulty = (...faults) => [NODE, join(ROOT, 'examples/servers/faulty.ts'), ...faults];

export const forecast = (args = { city: 'Oslo' }) => ({
  method: 'tools/call',
  params: { name: 'forecast', arguments: args },
});

/**
 * Records a client that opens a session in `revision`, lists the tools and takes `steps` one by one. A step is
 * a request, whose response it waits for, or text to write as it is.
 */
export async function converse(box, server, steps, { name, revision = '2025-11-25' } = {}) {
  const tap = box.spawn(tapped(server, name ? ['--name', name] : []));
  const waiting = new Map();
  createInterface(tap.child.stdout).on('line', (text) => waiting.get(/"id":"?(\d+)/.exec(text)?.[1])?.());
  const isModern = revision >= '2026';
  const clientInfo = { name: 'raw', version: '1.0.0' };
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': revision,
    'io.modelcontextprotocol/clientCapabilities': {},
    'io.modelcontextprotocol/clientInfo': clientInfo,
  };
  const opening = isModern
    ? [{ method: 'server/discover' }]
    : [
        { method: 'initialize', params: { protocolVersion: revision, capabilities: {}, clientInfo } },
        line({ method: 'notifications/initialized' }),
      ];
  for (const [id, step] of [...opening, { method: 'tools/list' }, ...steps].entries()) {
    const answered = new Promise((resolve) => waiting.set(String(id), resolve));
    const params = { ...(isModern && { _meta }), ...step.params };
    tap.write(typeof step === 'string' ? step : line({ id, method: step.method, params }));
    if (typeof step !== 'string') await Promise.race([answered, tap.exited]);
  }
  await tap.end();
}
