// Each form in which Oriel ships, installed as docs/install.md says in an empty folder, and put to work.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { BROWSER, panelOf, published } from '../support/apps.mjs';
import { connect, textOf } from '../support/clients.mjs';
import { docsBlock, oldestNode } from '../support/npm.mjs';
import { NODE, ORIEL, ROOT } from '../support/paths.mjs';
import { jsonLines, sandbox } from '../support/sandbox.mjs';
import { servers } from '../support/servers.mjs';

const PACKAGES = join(ROOT, 'target/package');
const MCPB = [NODE, join(ROOT, 'node_modules/.bin/mcpb')];

let isPacked = false;

function emptyFolder(t) {
  return sandbox(t, { ORIEL_BROWSER: BROWSER, PACKAGES, ORIEL_GIT: pathToFileURL(ROOT).href });
}

function packed(t) {
  if (!isPacked)
    execFileSync('cargo', ['xtask', 'package'], { cwd: ROOT, env: { ...process.env, ORIEL_BIN: ORIEL } });
  isPacked = true;
  return emptyFolder(t);
}

async function succeeds(box, command, options) {
  const { code, stdout, stderr } = await box.run(command, options);
  assert.equal(code, 0, `${command.join(' ')}: ${stdout}${stderr}`);
  return stdout;
}

const install = (box, name, options) => succeeds(box, ['sh', '-ec', docsBlock('install.md', name)], options);

/** Records a published server, renders a published panel, and scans a project, which it leaves in `shop`. */
async function putToWork(box, oriel) {
  const json = async (...args) => jsonLines(await succeeds(box, [...oriel, ...args, '--json']));
  const client = await connect(box, 'v1', [...oriel, 'tap', '--', ...servers.everything]);
  assert.match(textOf(await client.callTool('echo', { message: 'packed' })), /packed/);
  await client.close();
  assert.partialDeepStrictEqual(await json('calls', 'packed'), [{ tool: 'echo', status: 'ok' }]);

  const fixture = JSON.stringify({ time: 'high noon' });
  const [panel] = await json(
    'render',
    '--panel-path',
    panelOf(published('basic-vanillajs')),
    '--fixture',
    fixture,
  );
  assert.match(panel.text, /high noon/);
  assert.match(panel.screenshot, /^iVBOR/);

  cpSync(join(ROOT, 'examples/angular-shop/src'), box.path('shop/src'), { recursive: true });
  for (const file of ['package.json', 'tsconfig.json']) {
    cpSync(join(ROOT, 'examples/angular-shop', file), box.path('shop', file));
  }
  const components = await json('scan', 'components', '--root', 'shop');
  assert.ok(components.length > 3);
  assert.deepEqual(components, await box.json('scan', 'components', '--root', 'shop'));
  return components;
}

test('the npm tarballs', async (t) => {
  const box = packed(t);
  writeFileSync(box.path('package.json'), '{ "type": "module" }');
  box.env.npm_config_offline = 'true';
  await install(box, 'npm');
  await succeeds(box, ['npm', 'ci']);
  await putToWork(box, [oldestNode(), box.path('node_modules/.bin/oriel')]);

  symlinkSync(
    join(ROOT, 'node_modules/@modelcontextprotocol'),
    box.path('node_modules/@modelcontextprotocol'),
  );
  writeFileSync(box.path('server.js'), `import '${pathToFileURL(servers.kitchen[1])}';`);
  writeFileSync(box.path('client.js'), docsBlock('npm.md', 'client.js'));
  assert.match(await succeeds(box, [oldestNode(), 'client.js']), /^echo took/);
  const { exports } = JSON.parse(readFileSync(box.path('node_modules/oriel/package.json')));
  for (const file of Object.values(exports).flatMap((it) =>
    typeof it === 'string' ? it : Object.values(it),
  )) {
    assert.ok(existsSync(box.path('node_modules/oriel', file)), file);
  }
});

test('the wheel', async (t) => {
  const box = packed(t);
  await install(box, 'wheel');
  await putToWork(box, [box.path('.venv/bin/oriel')]);
  await succeeds(box, ['.venv/bin/pip', 'uninstall', '--yes', 'oriel-devtools']);
  assert.ok(!existsSync(box.path('.venv/bin/oriel')));
});

test('the .mcpb', async (t) => {
  const box = packed(t);
  const bundle = readdirSync(PACKAGES).find((name) => name.endsWith('.mcpb'));
  await succeeds(box, [...MCPB, 'unpack', join(PACKAGES, bundle), 'bundle']);
  await succeeds(box, [...MCPB, 'validate', 'bundle/manifest.json']);

  // The function by which a desktop client turns the manifest and the user's answers into a command.
  const { getMcpConfigForManifest } = await import('@anthropic-ai/mcpb');
  const manifest = JSON.parse(readFileSync(box.path('bundle/manifest.json')));
  const configFor = (userConfig) =>
    getMcpConfigForManifest({
      manifest,
      extensionPath: box.path('bundle'),
      systemDirs: {},
      userConfig,
      pathSeparator: '/',
    });
  assert.equal(await configFor({}), undefined);
  const { command, args } = await configFor({ project: box.path('shop') });
  const [component] = await putToWork(box, [command]);

  const agent = await connect(box, 'v1', [command, ...args]);
  assert.match(textOf(await agent.callTool('list_calls', { filter: 'packed' })), /"echo"/);
  assert.ok(textOf(await agent.callTool('scan_components')).includes(component.className));
});

test('cargo install, with no Node', async (t) => {
  const box = emptyFolder(t);
  // Every program on PATH but Node's.
  mkdirSync(box.path('programs'));
  const taken = new Set(['node', 'nodejs', 'npm', 'npx', 'corepack', 'oriel']);
  for (const folder of process.env.PATH.split(delimiter).filter(existsSync)) {
    for (const name of readdirSync(folder).filter((name) => !taken.has(name))) {
      symlinkSync(join(folder, name), box.path('programs', name));
      taken.add(name);
    }
  }
  box.env.PATH = box.path('programs');
  assert.notEqual((await box.run(['sh', '-c', 'command -v node'])).code, 0);

  // The developer's toolchain, registry settings and downloads, but another place to install in.
  const toolchain = { CARGO_HOME: join(homedir(), '.cargo'), RUSTUP_HOME: join(homedir(), '.rustup') };
  await install(box, 'cargo', {
    env: { ...toolchain, ...process.env, ...box.env, CARGO_INSTALL_ROOT: box.dir },
  });
  await putToWork(box, [box.path('bin/oriel')]);
});
