// What surrounds the work: clients' configs, starting servers, listing tools, the launcher and the mounts.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:http';
import { writeFiles } from '../../tests/support/angular.mjs';
import { BROWSER } from '../../tests/support/apps.mjs';
import { NODE, ORIEL } from '../../tests/support/paths.mjs';
import { initialize, request } from '../../tests/support/rpc.mjs';
import { send, startServe } from '../../tests/support/serve.mjs';
import { dice } from '../support/workload.mjs';
import { times } from './shapes.mjs';
import { atBothSizes, floorOf } from './timing.mjs';
import { npmProject, run, waysIn } from './ways.mjs';

/** Each serves the working folder and prints its URL. With an argument, it mounts Oriel. */
const MOUNTS = {
  Express: `import express from 'express';
const app = express();
if (process.argv[2]) {
  const devtools = (await import('oriel/express')).oriel({ port: 0 });
  app.use(devtools);
  await devtools.ready;
}
const server = app.use(express.static('.')).listen(0, '127.0.0.1', () => console.log('App:', server.address().port));`,
  Vite: `import { createServer } from 'vite';
const plugins = process.argv[2] ? [(await import('oriel/vite')).oriel({ port: 0 })] : [];
const server = await (await createServer({ plugins, server: { host: '127.0.0.1', port: 0 } })).listen();
console.log('App:', server.httpServer.address().port);`,
};

export async function setup() {
  await atBothSizes('setup', 'configs', timeCommands);
  await atBothSizes('setup', 'a page', timeMounts);
}

async function timeCommands(box, scale, time) {
  const { words } = dice(1);
  const named = (count, make) => Object.fromEntries(times(count, make));
  const listed = (count) => named(count, (id) => [`s${id}`, { command: 'sh', args: ['-c', words(2)] }]);
  const history = times(100, () => ({ display: words(20) }));
  const projects = named(20 * scale, (id) => [`/work/${id}`, { history, mcpServers: listed(1) }]);
  const files = {
    '.claude.json': JSON.stringify({ mcpServers: listed(5 * scale), projects }, null, 2),
    '.codex/config.toml': times(5 * scale, (id) => `[mcp_servers.s${id}]\ncommand = "sh"\n`).join('\n'),
  };
  const reset = () => writeFiles(box.home, files);
  reset();
  box.env.ORIEL_BROWSER = BROWSER;
  const { ways, server, http } = await waysIn(box);
  const start = ways.CLI.floor;
  const parse = floorOf('parse', () => JSON.parse(readFileSync(`${box.home}/.claude.json`, 'utf8')));
  const command = (words, floors, options) =>
    time(`oriel ${words}`, 'CLI', floors, () => run(box, [ORIEL, ...words.split(' ')]), options);

  await command('wrap --yes', [start, parse], { before: reset });
  await command('unwrap --yes', [start, parse], { before: () => box.text('wrap', '--yes') });
  await command('doctor', [start, parse, floorOf('browser version', () => run(box, [BROWSER, '--version']))]);
  for (const words of ['call', 'skills', 'completions zsh', 'open --no-open', 'mcp --print-config'])
    await command(words, [start]);
  // The demo's servers take their time on purpose, so it is its own floor.
  await command('demo --json', [floorOf('itself', () => run(box, [ORIEL, 'demo', '--json']))]);
  const input = initialize() + request(1, 'tools/list');
  await time('oriel mcp', 'MCP stdio', [start], () => run(box, [ORIEL, 'mcp'], { input }));
  await time('oriel serve', 'CLI', [start], () => startServe(box));
  const launcher = [NODE, npmProject.path('node_modules/oriel/dist/bin.js'), '--version'];
  await time('launcher', 'npm', [start, floorOf('Node', () => run(box, [NODE, '-e', '']))], () =>
    run(box, launcher),
  );

  await time('GET /api/tools', 'API', [ways.API.floor], () => http('api/tools'));
  for (const [via, { call, sdk, floor }] of Object.entries(ways).filter(([, { sdk }]) => sdk)) {
    await time('tools/list', via, [floor], () => sdk.listTools());
    await time('prompts/get', via, [floor], () => sdk.getPrompt({ name: 'debug-server' }));
    await time('find_tools', via, [floor], () => call('find_tools', { query: 'why is this form invalid' }));
  }
  server.process.kill();
}

async function timeMounts(box, scale, time) {
  const text = dice(1).words(2000 * scale);
  writeFiles(box.dir, { 'index.html': `<!doctype html><title>App</title><p>${text}`, 'asset.txt': text });
  const agent = new Agent({ keepAlive: true });
  box.defer(() => agent.destroy());
  for (const [name, script] of Object.entries(MOUNTS)) {
    writeFileSync(npmProject.path(`${name}.js`), script);
    const start = async (...flags) => {
      const [, port] = await box
        .spawn([NODE, npmProject.path(`${name}.js`), ...flags])
        .waitFor(/App: (\d+)\n/);
      return `http://127.0.0.1:${port}/`;
    };
    const [bare, mounted] = [await start(), await start('mount')];
    for (const [what, path, accept] of [
      ['page', '', 'text/html'],
      ['asset', 'asset.txt', '*/*'],
    ]) {
      const get = async (url) => {
        const { text } = await send(url + path, { agent, headers: { accept } });
        assert.equal(text.includes('/__oriel/'), url === mounted && what === 'page');
      };
      await time(`${name} mount: ${what}`, 'npm', [floorOf('no mount', () => get(bare))], () => get(mounted));
    }
    await time(`${name} mount: start`, 'npm', [floorOf('no mount', () => start())], () => start('mount'));
  }
}
