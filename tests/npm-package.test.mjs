// The built package in programs of their own, on the oldest Node at hand: exits, the launcher, types and the docs.

import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, before, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { BROWSER, EXAMPLES, profilesIn, VITE } from './support/apps.mjs';
import { connect } from './support/clients.mjs';
import { docsBlock, installOriel, oldestNode, PLATFORM_PACKAGE, TSC } from './support/npm.mjs';
import { NODE, ORIEL, ROOT } from './support/paths.mjs';
import { processTree } from './support/processes.mjs';
import { Sandbox } from './support/sandbox.mjs';
import { servers } from './support/servers.mjs';
import { until } from './support/until.mjs';

const OLDEST = oldestNode();
const box = new Sandbox({ ORIEL_BROWSER: BROWSER });
const LAUNCHER = [OLDEST, box.path('node_modules/oriel/dist/bin.js')];
box.env.TMPDIR = box.path('tmp');
before(() => {
  mkdirSync(box.env.TMPDIR);
  return installOriel(box);
});
after(() => box.close());

/** Writes a program with `wrap(name)`, a transport whose server answers at once, and `ping(transport, text)`. */
function program(name, body) {
  const prelude = `import { TransportInterceptor } from 'oriel';
    let [id, replies] = [0, 0];
    const wrap = (serverId, options) => Object.assign(new TransportInterceptor({
      async start() {}, async close() {},
      async send({ id }) { this.onmessage({ jsonrpc: '2.0', id, result: {} }); },
    }, { serverId, ...options }), { onmessage: () => replies++ });
    const ping = (transport, text = '') =>
      transport.send({ jsonrpc: '2.0', id: ++id, method: 'tools/call', params: { name: 'ping', arguments: { text } } });`;
  writeFileSync(box.path(`${name}.js`), `${prelude}\n${body}`);
  return [OLDEST, `${name}.js`];
}

/** Only a program that exits waits for its recorder. */
const endedSession = (name) =>
  until('the recorder', async () => (await box.json('sessions', `server:${name}`)).find((it) => it.ending));

async function succeeds(command, options) {
  const { code, stdout, stderr } = await box.run(command, options);
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

test('a program loses nothing however it ends, and is not kept alive', async (t) => {
  t.diagnostic(`Node ${await succeeds([OLDEST, '--version'])}`);
  // More than one of the spool's files holds, with characters of several bytes, and with no turn of the event loop.
  const flood = "for (let n = 0; n < 2000; n++) ping(it, 'é'.repeat(n % 100 ? 9 : 120_000));";
  const endings = {
    exit: [`${flood} process.exit(7)`, 2000, 7],
    thrown: [`${flood} throw new Error('stop')`, 2000, 1],
    idle: [flood, 2000, 0],
    killed: [`${flood} process.kill(process.pid, 'SIGKILL')`, 2000, null],
    calm: ["ping(it); process.kill(process.pid, 'SIGKILL')", 1, null],
    // As a terminal's Ctrl-C, to its own process group.
    interrupted: [`${flood} process.kill(-process.pid, 'SIGINT')`, 2000, null],
  };
  const check = async ([name, [body, calls, code]]) => {
    const ended = await box.run(program(name, `const it = wrap('${name}'); ${body}`), { detached: true });
    assert.equal(ended.code, code, ended.stderr);
    const expected = { calls, frames: 2 * calls, failures: 0, ending: 'the program ended' };
    const session =
      code === null ? await endedSession(name) : (await box.json('sessions', `server:${name}`))[0];
    assert.partialDeepStrictEqual(session, expected);
    if (code !== null || calls === 1) assert.deepEqual(session.notes, []);
  };
  await Promise.all(Object.entries(endings).map(check));

  // Replies with no request after them, in the turn in which the program dies.
  const dying = `const inner = { send() {} };
    new TransportInterceptor(inner, { serverId: 'dying' }).onmessage = () => {};
    for (let n = 0; n < 600; n++) inner.onmessage({ jsonrpc: '2.0', id: -n, result: {} });
    process.kill(process.pid, 'SIGKILL')`;
  await box.run(program('dying', dying));
  assert.match((await endedSession('dying')).notes.join(), /killed in a flood/);

  const last = "ping(wrap('last', { record: false }).on('tool:end', ({ tool }) => console.log(tool)))";
  assert.equal(await succeeds(program('last', last)), 'ping\n');
  await until('the scratch folders to go', () => !readdirSync(box.env.TMPDIR).length);
});

test('traffic flows with a recorder that is killed, missing or cannot write', async () => {
  const body = `const it = wrap('first').on('tool:end', () => {});
    await ping(it); await it.flush(); console.log('ready');
    for await (const _ of process.stdin);
    await ping(it); await it.close(); await ping(wrap('second')); console.log(replies);`;
  const running = box.spawn(program('survivor', body));
  await running.waitFor(/ready/);
  process.kill(processTree(running.pid)[1].pid, 'SIGKILL');
  assert.equal((await running.end()).code, 0);
  assert.equal(running.stdout, 'ready\n3\n');
  assert.match(running.stderr, /not being recorded: the recorder ended \(SIGKILL\)/);
  assert.partialDeepStrictEqual(await box.json('sessions', 'server:second'), [{ calls: 1 }]);

  const full = `import fs from 'node:fs'; import { syncBuiltinESMExports } from 'node:module';
    const it = wrap('full'); await ping(it);
    fs.writeSync = () => { throw new Error('ENOSPC') }; syncBuiltinESMExports();
    await ping(it); await it.flush(); process.exitCode = replies;`;
  const ended = await box.run(program('full', full));
  assert.equal(ended.code, 2, ended.stderr);
  const cut = await endedSession('full');
  assert.deepEqual([cut.calls, cut.ending], [1, 'the recording failed']);
  assert.match(cut.notes.join(), /Later frames were not recorded.*ENOSPC/);

  for (const env of [{ ORIEL_BIN: box.path('missing') }, { ORIEL_HOME: box.path('package.json/home') }]) {
    const { code, stdout, stderr } = await box.run([OLDEST, 'survivor.js'], { env });
    assert.deepEqual([code, stdout], [0, 'ready\n3\n']);
    assert.match(stderr, /traffic flows, but is not being recorded/);
  }
  await until('the scratch folders to go', () => !readdirSync(box.env.TMPDIR).length);
});

test('the launcher passes on streams, signals and the exit status', async () => {
  const tap = (script) => [...LAUNCHER, 'tap', '--name', 'launched', '--', 'sh', '-c', script];
  assert.partialDeepStrictEqual(await box.run(tap('cat; exit 5'), { input: 'é\n' }), {
    code: 5,
    stdout: 'é\n',
  });
  assert.equal((await box.run(tap('kill -TERM $$'))).signal, 'SIGTERM');
  const waiting = box.spawn(tap('trap "exit 9" HUP; echo ready; while :; do sleep 0.05; done'));
  await waiting.waitFor(/ready/);
  waiting.kill('SIGHUP');
  assert.equal((await waiting.closed).code, 9);
  const sessions = await box.json('sessions', 'server:launched');
  if (process.platform === 'linux') assert.equal(sessions[0].clientPid, process.pid);

  const [here, away] = [box.path('node_modules', PLATFORM_PACKAGE), box.path('away')];
  renameSync(here, away);
  const { code, stderr } = await box.run([...LAUNCHER, '--version']);
  renameSync(away, here);
  assert.equal(code, 2);
  assert.match(stderr, new RegExp(`^oriel: .*${PLATFORM_PACKAGE}, is not installed`));
});

test('the types take the transports of both SDKs under strict tsc', async () => {
  cpSync(join(ROOT, 'tests/support/npm-types.ts'), box.path('types.ts'));
  const flags = ['--strict', '--noEmit', '--skipLibCheck', '--module', 'nodenext', '--types', 'node'];
  await succeeds([TSC, ...flags, 'types.ts']);
});

test('the code of docs/npm.md runs, and its panel tests share a browser in Vitest', async () => {
  for (const name of ['client.js', 'report.js', 'panel.test.js']) {
    writeFileSync(box.path(name), docsBlock('npm.md', name));
  }
  writeFileSync(box.path('server.js'), `import '${pathToFileURL(servers.kitchen[1])}';`);
  assert.match(await succeeds([OLDEST, 'client.js']), /^echo took [\d.]+ ms\n$/);
  await succeeds([OLDEST, 'report.js']);
  assert.equal(JSON.parse(readFileSync(box.path('kitchen.har'))).log.entries.length, 2);

  await succeeds([...VITE, 'build', join(EXAMPLES, 'tasks'), '--outDir', box.path('dist')]);
  const counted = `#!/bin/sh\necho >> '${box.path('launches')}'\nexec '${BROWSER}' "$@"\n`;
  writeFileSync(box.path('browser'), counted, { mode: 0o755 });
  const vitest = [NODE, join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run', '--no-cache'];
  const report = await succeeds(vitest, { env: { ORIEL_BROWSER: box.path('browser'), NO_COLOR: '1' } });
  assert.match(report, /Tests +2 passed/);
  assert.equal(readFileSync(box.path('launches'), 'utf8'), '\n');
});

test('renderPanel gives what the command prints, and lets the program end', async () => {
  const panelPath = join(EXAMPLES, 'findings/blocked-url.html');
  const body = `import { renderPanel } from 'oriel';
    const refusal = await renderPanel({ panelPath: 'missing.html' }).catch(({ message }) => message);
    console.log(JSON.stringify([refusal, await renderPanel({ panelPath: ${JSON.stringify(panelPath)} })]));`;
  const [own, printed] = await Promise.all([
    succeeds(program('render', body)),
    box.oriel(['render', '--panel-path', panelPath, '--json']),
  ]);
  const [refusal, result] = JSON.parse(own);
  assert.match(refusal, /missing\.html/);
  assert.equal(result.ok, false);
  assert.deepEqual(result, JSON.parse(printed.stdout));
  await until('the browsers to go', () => profilesIn(box.env.TMPDIR).length === 0);
});

test('the completions and skills of docs/install.md work', async () => {
  const env = { PATH: `${dirname(ORIEL)}:${box.env.PATH}` };
  for (const name of ['completions', 'skills'])
    await succeeds(['sh', '-ec', docsBlock('install.md', name)], { env });
  const complete = (word) =>
    succeeds([
      ...['bash', '-c'],
      `. ~/.local/share/bash-completion/completions/oriel; COMP_WORDS=(oriel ${word}) COMP_CWORD=1
       _oriel oriel ${word} oriel; echo "\${COMPREPLY[*]}"`,
    ]);
  assert.deepEqual([await complete('sess'), await complete('libr')], ['sessions\n', '\n']);

  const { sdk } = await connect(box, 'v1', [ORIEL, 'mcp', '--tools', 'all']);
  const { prompts } = await sdk.listPrompts();
  assert.ok(existsSync(box.path('.claude/skills/oriel-debug-server')));
  assert.equal(readdirSync(box.path('.claude/skills')).length, prompts.length);
  for (const { name } of prompts) {
    const skill = readFileSync(box.path(`.claude/skills/oriel-${name}/SKILL.md`), 'utf8');
    assert.match(skill, new RegExp(`^---\nname: oriel-${name}\ndescription: ".{20,1024}"\n---\n`));
    assert.match(name, /^[a-z0-9]+(-[a-z0-9]+)*$/);
    assert.ok(skill.includes((await sdk.getPrompt({ name })).messages[0].content.text), name);
  }
});
