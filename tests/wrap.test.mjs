import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { connect, textOf } from './support/clients.mjs';
import { ORIEL } from './support/paths.mjs';
import { sandbox } from './support/sandbox.mjs';
import { servers } from './support/servers.mjs';
import { recordedCall } from './support/store.mjs';

const BINARY = fs.realpathSync(ORIEL);
const SETTINGS = process.platform === 'darwin' ? 'home/Library/Application Support' : 'home/.config';
const SECRET = 'hunter2-not-for-the-screen';

const read = (box, file) => fs.readFileSync(box.path(file), 'utf8');
const listing = (mcpServers, indent = 2) => JSON.stringify({ mcpServers }, null, indent);
const npx = { command: 'npx', args: ['-y', 'notes'] };

function save(box, files) {
  for (const [file, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(box.path(file)), { recursive: true });
    fs.writeFileSync(box.path(file), text);
  }
}

const CONFIGS = {
  'home/.claude.json': JSON.stringify({
    mcpServers: { user: { type: 'stdio', command: 'uvx', args: [], env: { API_KEY: SECRET } } },
    projects: {
      '/shop': { history: Array(20_000).fill({ display: 'cut at \ud83d' }), mcpServers: { local: npx } },
    },
  }),
  [`${SETTINGS}/Claude/claude_desktop_config.json`]: `\ufeff${listing({ desktop: npx }).replaceAll('\n', '\r\n')}`,
  'home/.cursor/mcp.json': listing({
    cursor: { command: 'db', args: ['--token', SECRET, `--dsn=${SECRET}2`], env: { PASSWORD: `${SECRET}2` } },
  }),
  [`${SETTINGS}/Code/User/mcp.json`]: '{\n\t// Mine\n\t"servers": {\n\t\t"code": {"command": "x",},\n\t},\n}',
  [`${SETTINGS}/Code/User/profiles/-5a/settings.json`]: '{"mcp": {"servers": {"older": {"command": "x"}}}}',
  'home/.codeium/windsurf/mcp_config.json': listing({ windsurf: npx }, '\t'),
  'home/.codex/config.toml': `model = "m"\n\n[mcp_servers.codex]\ncommand = 'C:\\x' # here\n\n[mcp_servers.codex.env]\nPLAIN = "${SECRET}"\n`,
  'home/.gemini/settings.json': `/* Gemini */ ${listing({ gemini: npx })}`,
  'home/.config/zed/settings.json': '{"context_servers": {"zed": {"command": {"path": "x", "args": ["y"]}}}}',
  '.mcp.json': listing({ '-dashed': npx }),
  '.vscode/mcp.json': JSON.stringify({ inputs: [], servers: { project: npx } }, null, 4),
  '.codex/config.toml': '[mcp_servers]\r\ninline = { command = "x" }\r\ndotted.command = "y"\r\n',
};

test("every client's config is wrapped once, and unwrapped to its original bytes", async (t) => {
  const box = sandbox(t);
  save(box, CONFIGS);
  const contents = () => Object.fromEntries(Object.keys(CONFIGS).map((file) => [file, read(box, file)]));

  const shown = await box.text('wrap', '--dry-run');
  assert.match(shown, /Would wrap 14 servers in 12 files/);
  assert.match(shown, /@@ line 4: desktop\n- npx -y notes\n\+ \S+ tap --name desktop .*-- npx -y notes\n/);
  assert.match(shown, /local \(in \/shop\)/);
  assert.match(shown, /before you commit/);
  assert(!shown.includes(SECRET), shown);
  assert.deepEqual(contents(), CONFIGS);

  await box.text('wrap', '--yes');
  const wrapped = contents();
  for (const [file, text] of Object.entries(wrapped)) assert(text.includes(JSON.stringify(BINARY)), file);
  assert.deepEqual(JSON.parse(wrapped['.mcp.json']).mcpServers['-dashed'], {
    command: BINARY,
    args: ['tap', '--name=-dashed', '--home', box.orielHome, '--', 'npx', '-y', 'notes'],
  });
  assert.doesNotMatch(wrapped['.codex/config.toml'], /[^\r]\n/);
  const backups = fs.readdirSync(box.path('oriel/backups')).map((name) => join('oriel/backups', name));
  assert.deepEqual(backups.map((file) => read(box, file)).sort(), Object.values(CONFIGS).sort());
  assert(backups.every((file) => (fs.statSync(box.path(file)).mode & 0o777) === 0o600));

  assert.match(await box.text('wrap', '--yes'), /already wrapped.*Nothing to wrap/s);
  assert.deepEqual(contents(), wrapped);

  assert(!(await box.text('unwrap', '--yes')).includes(SECRET));
  assert.deepEqual(contents(), CONFIGS);
  assert.match(await box.text('wrap', '--dry-run', '--client', 'vscode'), /3 servers in 3 files/);
});

test('a wrapped command serves the SDK client, and records where the shell reads', async (t) => {
  const box = sandbox(t);
  const [command, ...args] = servers.kitchen;
  save(box, { 'any name.json': listing({ 'my kitchen': { command, args }, other: npx }) });
  await box.text('wrap', 'my kitchen', '--file', 'any name.json', '--yes');

  const { 'my kitchen': entry, other } = JSON.parse(read(box, 'any name.json')).mcpServers;
  assert.deepEqual(other, npx);
  // As from a client: no ORIEL_HOME.
  const client = await connect(box, 'v1', { ...entry, env: { HOME: box.home }, cwd: box.dir });
  assert.equal(textOf(await client.callTool('echo', { text: 'through' })), 'through');
  assert.equal((await recordedCall(box, 'tool:echo')).server, 'my kitchen');
});

test('it asks first, and keeps links, permissions and what was edited meanwhile', async (t) => {
  const box = sandbox(t);
  const original = listing({ notes: npx });
  save(box, { 'dotfiles/mcp.json': original });
  fs.chmodSync(box.path('dotfiles/mcp.json'), 0o640);
  fs.symlinkSync('dotfiles/mcp.json', box.path('.mcp.json'));

  assert.equal((await box.oriel(['wrap'], { input: 'n\n' })).code, 0);
  const unanswered = await box.oriel(['wrap']);
  assert.equal(unanswered.code, 2);
  assert.match(unanswered.stderr, /--yes/);
  assert.equal(read(box, '.mcp.json'), original);

  const edit = (change) => fs.writeFileSync(box.path('.mcp.json'), change(read(box, '.mcp.json')));
  const answerAfter = async (change) => {
    const asking = box.spawn([ORIEL, 'wrap']);
    await asking.waitFor(/Wrap 1 server in 1 file\? \[y\/N\]/);
    edit(change);
    return { ...(await asking.end('y\n')), stderr: asking.stderr };
  };
  assert.match(
    (await answerAfter((text) => text.replace('"-y"', '"-q"'))).stderr,
    /changed since they were shown/,
  );
  assert.equal((await answerAfter((text) => `// Saved by the client\n${text}`)).code, 0);
  assert(fs.lstatSync(box.path('.mcp.json')).isSymbolicLink());
  assert.equal(fs.statSync(box.path('.mcp.json')).mode & 0o777, 0o640);
  assert.deepEqual(fs.readdirSync(box.path('dotfiles')), ['mcp.json']);

  edit((text) => text.replace(BINARY, box.path('moved/oriel')));
  await box.text('wrap', '--yes');
  assert.equal(read(box, '.mcp.json').split(BINARY).length, 2);

  edit((text) => text.replace('"npx"', '"bunx"').replace('"-q"', '"-z" /* new */'));
  await box.text('unwrap', '--yes');
  const edited = original.replace('"npx"', '"bunx"').replace('"-y"', '"-z" /* new */');
  assert.equal(read(box, '.mcp.json'), `// Saved by the client\n${edited}`);
});

test('what cannot be wrapped is explained, and left alone', async (t) => {
  const box = sandbox(t);
  assert.match((await box.oriel(['wrap'])).stderr, /found no config of Claude Code, .*--file/);
  const text = listing({
    keyed: { url: `http://127.0.0.1:9/a?k=${SECRET}`, headers: { Authorization: `Bearer ${SECRET}` } },
    'signed in': { httpUrl: 'http://127.0.0.1:9/b', oauth: { enabled: true } },
    line: { command: 'npx -y notes' },
    odd: { command: 'x', args: 'y' },
    oriel: { command: 'oriel', args: ['mcp'] },
  });
  save(box, { '.mcp.json': text });
  const shown = await box.text('wrap', '--yes');
  assert.match(
    shown,
    /keyed: .*\n +oriel proxy 'http:\/\/127.0.0.1:9\/a\?k=\[redacted\]' --name keyed\n +In place/,
  );
  assert(shown.includes(`${BINARY} tap --name 'signed in' --home ${box.orielHome} -- npx -y mcp-remote`));
  assert.match(shown, /mcp-remote \S+\/b\n.*but not the HTTP headers/);
  assert.match(shown, /line: .*whole command line.*\n.*odd: .*not a list\n.*oriel: Oriel's own server/);
  assert(!shown.includes(SECRET));
  assert.equal(read(box, '.mcp.json'), text);
  assert.match(
    (await box.oriel(['wrap', 'keyd', '--yes'])).stderr,
    /no config has a server "keyd". Did you mean keyed/,
  );

  save(box, {
    '.codex/config.toml': `a = 1\nKEY = "${SECRET}\n`,
    '.cursor/mcp.json': listing({ fine: npx }),
  });
  const { code, stderr } = await box.oriel(['wrap', '--yes']);
  assert.equal(code, 2);
  assert.match(stderr, /cannot read .*config.toml: line 2: /);
  assert(!stderr.includes(SECRET));
  assert(read(box, '.cursor/mcp.json').includes(BINARY));
});
