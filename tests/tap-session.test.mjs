// What a session says about how its server was started, and what it must not keep.

import assert from 'node:assert/strict';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { NODE } from './support/paths.mjs';
import { echoCalls, initialize, MIRROR, puppet, toolCall } from './support/rpc.mjs';
import { sandbox, tapped } from './support/sandbox.mjs';
import { endedSession, frameBytes, recordedCall, sessions, storeHolds } from './support/store.mjs';

function script(box, name, text, mode = 0o755) {
  mkdirSync(box.path('bin'), { recursive: true });
  writeFileSync(box.path('bin', name), text, { mode });
  return box.path('bin', name);
}

test('a session has its folder, executable, PATH, parent and exit status', async (t) => {
  const box = sandbox(t);
  const executable = script(box, 'weather', '#!/bin/sh\nexit 3\n');
  const env = {
    PATH: `${box.path('nowhere')}:${box.path('bin')}:/usr/bin:/bin`,
    REGION: 'north-by-northwest',
  };
  await box.run(tapped(['weather', '--units', 'two words']), { cwd: box.home, env });

  const session = await endedSession(box);
  assert.deepEqual(session.command, ['weather', '--units', 'two words']);
  assert.partialDeepStrictEqual(session, {
    executable,
    cwd: box.home,
    path: env.PATH,
    parent: { pid: process.pid, executable: NODE },
    exitCode: 3,
  });
  assert.deepEqual(session.envNames.toSorted(), ['HOME', 'ORIEL_HOME', 'PATH', 'REGION']);
  assert(!storeHolds(box, env.REGION));
});

test('the server gets the same arguments, environment and folder', async (t) => {
  const box = sandbox(t, { EMPTY: '' });
  const report =
    'JSON.stringify([process.argv0, process.argv, process.cwd(), Object.entries(process.env).sort()])';
  const server = ['node', '-p', report, '--', '', '--name', '--', '--help', '$HOME *', 'é\n'];
  const direct = await box.run(server);
  assert.equal(direct.code, 0);
  assert.equal((await box.run(tapped(server))).stdout, direct.stdout);
});

test("a session is named by --name, then by the server's own info, then by its command", async (t) => {
  const box = sandbox(t);
  await box.run(tapped(puppet(), ['--name', 'mine']), { input: initialize() });
  await box.run(tapped(puppet()), { input: initialize() });
  writeFileSync(box.path('weather.js'), '');
  await box.run(tapped([NODE, '--no-warnings', 'weather.js']));
  const [given, own, derived] = await sessions(box);
  assert.partialDeepStrictEqual(given, { server: 'mine', serverInfo: { name: 'puppet', version: '1.2.3' } });
  assert.equal(own.server, 'puppet');
  assert.match(derived.server, /^weather/);
});

test('with only HOME to go by, the tap and the CLI share ~/.oriel', async (t) => {
  const box = sandbox(t, { ORIEL_HOME: undefined });
  await box.run(tapped(['true']), { env: { XDG_DATA_HOME: box.path('xdg') } });
  assert.equal((await endedSession(box)).exitCode, 0);
  assert(existsSync(join(box.home, '.oriel')));
});

describe('a server that cannot start', () => {
  const CASES = {
    'is not on PATH': {
      command: () => 'no-such-server',
      code: 127,
      cause: /no-such-server.*not found|not found.*no-such-server/i,
    },
    'is not executable': {
      command: (box) => script(box, 'plain', '#!/bin/sh\n', 0o644),
      code: 126,
      cause: /not executable|permission/i,
    },
    'lacks its interpreter': {
      command: (box) => script(box, 'old', '#!/no/such/python\n'),
      code: 127,
      cause: /interpreter|\/no\/such\/python/,
    },
  };
  for (const [name, { command, code, cause }] of Object.entries(CASES)) {
    test(`${name}: stderr and the session say so`, async (t) => {
      const box = sandbox(t);
      const tap = await box.run(tapped([command(box)]), { input: initialize() });
      assert.deepEqual([tap.code, tap.stdout], [code, '']);
      assert.match(tap.stderr, cause);
      const session = await endedSession(box);
      assert.match(session.ending, cause);
      assert.partialDeepStrictEqual(session, { crashed: true, path: box.env.PATH, cwd: box.dir });
      assert.equal((await sessions(box, 'status:failed')).length, 1);
    });
  }
});

describe('secrets', () => {
  const SECRETS = [
    'plum-orchard-4471',
    'quince-harbour-9823',
    'medlar-lantern-5519',
    'damson-bridge-7702',
    'sloe-kettle-3360',
  ];
  const [token, key, password, inUrl, inHeader] = SECRETS;

  test('in variables and arguments reach the server and the client, but not the store', async (t) => {
    const box = sandbox(t);
    const args = [
      ...['--api-key', key, `--password=${password}`, `postgres://app:${inUrl}@localhost/app`],
      ...['--header', `Authorization: Bearer ${inHeader}`, '--max-tokens', '4096'],
    ];
    const server = [
      'sh',
      '-c',
      'for word in "$SERVICE_TOKEN" "$@"; do echo "using $word" >&2; done',
      'sh',
      ...args,
    ];
    const tap = await box.run(tapped(server), { env: { SERVICE_TOKEN: token } });
    assert.equal(tap.stderr, [token, ...args].map((word) => `using ${word}\n`).join(''));

    assert(storeHolds(box, 'using 4096'), 'a search of the files finds ordinary text');
    assert.deepEqual(
      SECRETS.filter((secret) => storeHolds(box, secret)),
      [],
    );
    const session = await endedSession(box);
    assert(session.envNames.includes('SERVICE_TOKEN'));
    assert.deepEqual(session.command.slice(-2), ['--max-tokens', '4096']);
    assert.equal((await frameBytes(box, 'stderr')).length, args.length + 1);
  });

  test('that a result repeats under no name are masked there, and plain words are not', async (t) => {
    const box = sandbox(t);
    const env = { SERVICE_TOKEN: token, DB_PASSWORD: 'quo"ted/é-71', PG_PASSWORD: 'postgres', API_KEY: key };
    const text = `${token}, ${JSON.stringify([env.DB_PASSWORD]).replace('é', '\\u00e9')}, postgres`;
    const tap = await box.run(tapped(MIRROR), { env, input: echoCalls(1, text) });
    assert(tap.stdout.includes(token));

    for (const command of [['calls'], ['show', '1'], ['frames', 'last'], ['export']]) {
      const shown = await box.text(...command);
      assert.doesNotMatch(shown, /plum|orchard|e9-71/, command[0]);
      assert.match(shown, /\[redacted\], .*postgres/, command[0]);
    }
    assert.deepEqual(await box.json('calls', '"plum-orch"'), []);
    assert((await box.text('show', '1', '--reveal')).includes(token));
    assert(!storeHolds(box, key), 'a secret that no payload held is not stored');
    await box.text('prune', '--all');
    assert(!storeHolds(box, token));
  });

  test('that a later payload names are masked in the earlier one too', async (t) => {
    const box = sandbox(t);
    await box.run(tapped(MIRROR), { input: echoCalls(1, token) + toolCall(2, 'echo', { password: token }) });
    assert.doesNotMatch(await box.text('export'), /plum|orchard/);
  });

  test('that stderr splits between writes are not stored either', async (t) => {
    const box = sandbox(t);
    const halves = 'printf "using %s" "$0" >&2; sleep 1.5; echo "$1 now" >&2';
    const server = ['sh', '-c', halves, token.slice(0, 8), token.slice(8)];
    const tap = await box.run(tapped(server), { env: { SERVICE_TOKEN: token } });
    assert.equal(tap.stderr, `using ${token} now\n`);
    const stored = Buffer.concat(await frameBytes(box, 'stderr')).toString();
    assert.match(stored, /^using .* now\n$/);
    assert.doesNotMatch(stored, /plum|4471/);
  });

  test('do not hold back other stderr that has no newline', async (t) => {
    const box = sandbox(t, { SERVICE_TOKEN: token });
    box.spawn(tapped(['sh', '-c', 'printf "Loading the model" >&2; read -r line']));
    assert.equal((await recordedCall(box, 'kind:stderr')).preview, 'Loading the model');
  });
});
