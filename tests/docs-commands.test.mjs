// Runs the manual's `oriel` command lines and config files in one project. Blocks with a label, such as
// "sh wheel", run in the tests of their own feature.

import assert from 'node:assert/strict';
import { cpSync, globSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { connect } from './support/clients.mjs';
import { BROWSER, listen } from './support/live.mjs';
import { NODE, ORIEL, ROOT } from './support/paths.mjs';
import { sandbox, tapped } from './support/sandbox.mjs';
import { serveHttp } from './support/servers.mjs';
import { recordedCall } from './support/store.mjs';

const PAGES = globSync(['README.md', 'docs/*.md'], { cwd: ROOT }).sort();
const TASKS = join(ROOT, 'examples/panels/tasks');

const blocksOf = (page, languages) =>
  [...readFileSync(join(ROOT, page), 'utf8').matchAll(/^```(\w+)\n(.*?)^```$/gms)]
    .filter(([, language]) => languages.includes(language))
    .map(([, , text]) => text);

function write(box, file, text, mode) {
  mkdirSync(dirname(box.path(file)), { recursive: true });
  writeFileSync(box.path(file), text, { mode });
}

/** Lays out the files that the manual speaks of, and returns what takes the place of its hosts and ids. */
async function project(box) {
  cpSync(join(ROOT, 'examples/angular-shop'), box.dir, { recursive: true });
  cpSync(TASKS, box.path('tasks'), { recursive: true, filter: (path) => path !== join(TASKS, 'dist') });
  symlinkSync(join(ROOT, 'node_modules'), box.path('tasks/node_modules'));
  const build = await box.run([NODE, join(ROOT, 'node_modules/.bin/vite'), 'build', 'tasks']);
  assert.equal(build.code, 0, build.stderr);
  cpSync(box.path('tasks/dist/index.html'), box.path('dist/panel.html'));
  write(box, 'tasks/package.json', '{ "type": "module" }');
  write(box, 'server.js', `import(${JSON.stringify(pathToFileURL(box.path('tasks/server.ts')))});`);
  write(box, 'dist/shop/server/server.mjs', 'setInterval(() => {}, 1000);');
  // Nothing is installed: these two run the project's own files.
  write(box, 'bin/npx', '#!/bin/sh\nexec node server.js\n', 0o755);
  write(box, 'bin/npm', '#!/bin/sh\nexec node dist/shop/server/server.mjs\n', 0o755);
  symlinkSync(ORIEL, box.path('bin/oriel'));
  write(box, '.mcp.json', '{ "mcpServers": { "tasks": { "command": "node", "args": ["server.js"] } } }');

  const other = await listen(box, (request, response) => request.resume().on('end', () => response.end()));
  const remote = await serveHttp(box, 'kitchen');
  Object.assign(box.env, {
    PATH: box.path('bin') + delimiter + box.env.PATH,
    ORIEL_BROWSER: BROWSER,
    OTEL_EXPORTER_OTLP_ENDPOINT: other,
    TOKEN: 'plum-orchard-4471',
  });
  const record = async () => {
    const client = await connect(box, 'v1', tapped([NODE, 'server.js']));
    await client.listTools();
    await client.callTool('list_tasks', {});
    await client.sdk.readResource({ uri: 'ui://tasks/panel.html' });
    await client.close();
  };
  await record();
  const { id } = await recordedCall(box, 'tool:list_tasks');
  const places = [
    [/https:\/\/mcp\.example\.com\/mcp|http:\/\/localhost:3000\/mcp/g, remote.url],
    [/http:\/\/localhost:4\d{3}/g, other],
    [/ 42\b/, ` ${id}`],
    [/--port \d+/, '--port 0'],
    [/^oriel serve/, 'oriel serve --no-open --port 0'],
    [/--app (\S+)/, '--app $1 --app-port 0'],
    [/…/, 'plum-orchard-4471'],
  ];
  return { record, adapt: (line) => places.reduce((text, place) => text.replace(...place), line) };
}

test("the manual's commands work", async (t) => {
  const box = sandbox(t);
  const { record, adapt } = await project(box);
  const ran = new Set();
  for (const page of PAGES) {
    const lines = blocksOf(page, ['sh', 'console']).flatMap(
      (block) => block.match(/^(\$ )?oriel .*/gm) ?? [],
    );
    // So that `last` is a session with calls.
    if (lines.some((line) => /\blast\b/.test(line))) await record();
    for (const line of lines.map((it) => it.replace(/^\$ | +# .*/g, '')).filter((it) => !ran.has(it))) {
      ran.add(line);
      await t.test(`${page}: ${line}`, async () => {
        const command = ['sh', '-c', `exec ${adapt(line)}`];
        if (/^oriel (serve|proxy)/.test(line)) {
          const server = box.spawn(command);
          await server.waitFor(/http:\/\/127\.0\.0\.1:\d+\/(__)?mcp\n/);
          assert(server.running, server.stderr);
          server.kill('SIGTERM');
          return void (await server.exited);
        }
        const { code, stdout, stderr } = await box.run(command, {
          input: line === 'oriel wrap' ? 'y\n' : '',
        });
        // The remote server has other tools than the recorded one.
        const findsFault = /^oriel replay .*--url/.test(line);
        assert.equal(code, findsFault ? 1 : 0, stdout + stderr);
      });
    }
  }
  assert(ran.size > 30, `found only ${ran.size} commands`);
});

test("the manual's config files are valid", async (t) => {
  const box = sandbox(t);
  const schema = JSON.parse(readFileSync(join(ROOT, 'docs/oriel.config.schema.json'), 'utf8'));
  const isConfig = (text) => /^\{\s+"(\w+)"/.exec(text)?.[1] in schema.properties;
  const configs = PAGES.flatMap((page) => blocksOf(page, ['json', 'jsonc'])).filter(isConfig);
  assert(configs.length >= 4, `found only ${configs.length} config files`);
  for (const config of configs) {
    write(box, 'oriel.config.json', config);
    await box.text('call');
  }
});

test("the manual's links lead somewhere", () => {
  const anchorsOf = (text) =>
    text.match(/^#+ .*/gm).map((it) =>
      it
        .replace(/^#+ |[^\w -]/g, '')
        .replaceAll(' ', '-')
        .toLowerCase(),
    );
  for (const page of PAGES) {
    const links = readFileSync(join(ROOT, page), 'utf8').matchAll(
      /\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g,
    );
    for (const [link, file, anchor] of links) {
      const text = readFileSync(file ? join(ROOT, dirname(page), file) : join(ROOT, page), 'utf8');
      assert(!anchor || anchorsOf(text).includes(anchor), `${page}: ${link}`);
    }
  }
});
