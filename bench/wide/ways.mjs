// The interfaces to Oriel's tools. Each has `call(tool, arguments)`, and the floor of its transport.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { Agent } from 'node:http';
import { connect, textOf } from '../../tests/support/clients.mjs';
import { installOriel } from '../../tests/support/npm.mjs';
import { NODE, ORIEL } from '../../tests/support/paths.mjs';
import { withSandbox } from '../../tests/support/sandbox.mjs';
import { send, startServe } from '../../tests/support/serve.mjs';
import { floorOf, Took } from './timing.mjs';

/** Runs the npm package's exports by name, as a user's process would. */
const CALLER = `import * as oriel from 'oriel';
process.on('message', async ([name, ...args]) => {
  const began = performance.now();
  const error = await oriel[name](...args).then(() => undefined, (error) => error.message);
  process.send({ error, ms: performance.now() - began });
});`;

/** A sandbox that has the npm package installed. */
export let npmProject;

export const withNpmPackage = (use) =>
  withSandbox(async (box) => {
    await installOriel(box);
    writeFileSync(box.path('caller.js'), CALLER);
    npmProject = box;
    await use();
  });

/** Runs a command, and drops its output. Status 1 only says that something was found. */
export async function run(box, command, options) {
  const { code, stderr } = await box.run(command.map(String), {
    stdio: ['pipe', 'ignore', 'pipe'],
    ...options,
  });
  assert(code === 0 || code === 1, stderr);
}

export const startFloor = (box) => floorOf('start', () => run(box, [ORIEL, '--version']));

export async function waysIn(box) {
  const server = await startServe(box);
  const agent = new Agent({ keepAlive: true });
  box.defer(() => agent.destroy());
  /** Gives the text of the answer, unparsed. */
  async function http(path, body) {
    const options = { method: body ? 'POST' : 'GET', headers: server.auth, body, agent };
    const { status, text } = await send(server.url + path, options);
    assert.equal(status, 200, text.slice(0, 500));
    return text;
  }

  const caller = box.spawn([NODE, npmProject.path('caller.js')], {
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  async function npm(...call) {
    caller.child.send(call);
    const [{ error, ms }] = await once(caller.child, 'message');
    assert(!error, error);
    return new Took(ms);
  }

  const ways = {
    CLI: {
      call: (tool, args) => run(box, [ORIEL, 'call', tool, '-'], { input: JSON.stringify(args) }),
      floor: startFloor(box),
    },
    'MCP stdio': await mcp(box, [ORIEL, 'mcp']),
    'MCP HTTP': await mcp(box, { url: `${server.url}__mcp`, headers: server.auth }),
    API: {
      call: (tool, args) => http(`api/tools/${tool}`, args),
      floor: floorOf('static file', () => http('icon.svg')),
    },
    npm: {
      call: (tool, args) => npm('callTool', tool, args),
      floor: floorOf('refusal', () => assert.rejects(npm('callTool', 'inspect_call'))),
    },
  };
  return { ways, server, http, npm };
}

async function mcp(box, target) {
  const client = await connect(box, 'v1', target);
  async function call(tool, args) {
    const result = await client.callTool(tool, args);
    assert(!result.isError, textOf(result));
    return textOf(result);
  }
  return { call, sdk: client.sdk, floor: floorOf('ping', () => client.sdk.ping()) };
}
