// Kinds of traffic. Each takes a scale, and gives at least two sessions: `{ server, frames: [[from, text]] }`.

import { connect } from '../../tests/support/clients.mjs';
import { ROOT } from '../../tests/support/paths.mjs';
import { initialize, line, reply, request, toolCall } from '../../tests/support/rpc.mjs';
import { tapped, withSandbox } from '../../tests/support/sandbox.mjs';
import { servers } from '../../tests/support/servers.mjs';
import { callParams, definitions, dice, outcome } from '../support/workload.mjs';

export const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const text = (text) => ({ content: [{ type: 'text', text }] });
const call = (id, name, args, result) => [
  ['client', toolCall(id, name, args)],
  ['server', reply(id, result)],
];
const lifelike = (id) => [
  ['client', request(id, 'tools/call', callParams(id))],
  ['server', line({ id, ...outcome(id) })],
];

function session(server, exchanges, tools = definitions()) {
  const serverInfo = { name: server, version: '1.0.0' };
  const frames = [
    ['client', initialize(-2)],
    ['server', reply(-2, { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo })],
    ['client', line({ method: 'notifications/initialized' })],
    ['client', request(-1, 'tools/list')],
    ['server', reply(-1, { tools })],
  ];
  return { server, frames: frames.concat(exchanges.flat()) };
}

const SCRIPTS = [
  '检索结果已更新',
  'Überprüfung läuft',
  'запрос отклонён',
  'مرحبا بالعالم',
  '🙂🚀 完了しました',
];
/** As Python's `json.dumps` writes it. */
const escaped = (json) =>
  json.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

let published;
/** What two published servers say to the official client. */
const recordPublished = () =>
  withSandbox(async (box) => {
    const everything = await connect(box, 'v1', tapped(servers.everything));
    const files = await connect(box, 'v1', tapped(servers.filesystem(ROOT)));
    await Promise.all([everything.listTools(), files.listTools(), everything.sdk.listResources()]);
    await everything.callTool('get-tiny-image');
    await everything.callTool('get-structured-content', { location: 'Chicago' });
    await everything.callTool('get-resource-links', { count: 10 });
    await everything.callTool('get-sum', { a: 'one' });
    await files.callTool('directory_tree', { path: `${ROOT}/crates` });
    for (const file of ['docs/traffic.md', 'package.json', 'crates/mask/src/scan.rs', 'missing'])
      await files.callTool('read_text_file', { path: `${ROOT}/${file}` });
    await Promise.all([everything.close(), files.close()]);
    const sessions = [];
    for (const { id, server } of await box.json('sessions')) {
      sessions.push({ server, frames: (await box.json('frames', id)).map((it) => [it.channel, it.text]) });
    }
    return sessions;
  });

export const SHAPES = {
  'long sessions': (scale) => times(2, () => session('long', times(2000 * scale, lifelike))),

  // One in five ends with its last call unanswered.
  'many sessions': (scale) =>
    times(100 * scale, (index) => {
      const exchanges = times(4, (id) => lifelike(index * 4 + id));
      if (index % 5 === 2) exchanges.at(-1).pop();
      return session(`server-${index >> 2}`, exchanges);
    }),

  'huge frames': (scale) =>
    times(2, (index) => {
      const { words } = dice(index + 1);
      const items = times(3000 * scale, (id) => ({ id, title: words(9), open: id % 2 === 0 }));
      const data = Buffer.from(words(30_000 * scale)).toString('base64');
      return session('huge', [
        call(1, 'write_file', { path: 'a', content: words(40_000 * scale) }, text('Written')),
        call(2, 'read_file', { path: 'a' }, { content: [{ type: 'image', mimeType: 'image/png', data }] }),
        call(3, 'read_file', { path: 'b' }, text(JSON.stringify(items))),
        call(4, 'read_file', { path: 'c' }, { content: [], structuredContent: { items } }),
      ]);
    }),

  'many tools': (scale) =>
    times(2, (index) => {
      const { words } = dice(1);
      const tools = times(200 * scale, (id) => {
        const properties = Object.fromEntries(
          times(6, (key) => [`field${key}`, { type: 'string', description: words(8) }]),
        );
        const required = id % 10 ? [] : [`field${index}`];
        return {
          name: `tool_${id}`,
          description: words(30),
          inputSchema: { type: 'object', properties, required },
        };
      });
      const calls = tools.map(({ name }, id) =>
        call(id, name, { field0: 'a' }, { ...text(words(9)), isError: id % 2 > 0 }),
      );
      return session('wide', calls, tools);
    }),

  'non-ASCII': (scale) =>
    times(2, () => {
      const { below } = dice(1);
      const prose = (length) => times(length, () => SCRIPTS[below(SCRIPTS.length)]).join(' ');
      const calls = times(500 * scale, (id) =>
        call(id, 'search', { query: prose(3), limit: id }, text(prose(25))).map(([from, json]) => [
          from,
          id % 2 ? escaped(json) : json,
        ]),
      );
      return session('服务器', calls);
    }),

  'heavy stderr': (scale) =>
    times(2, () => {
      const { words } = dice(1);
      const logged = (id) => {
        const [asked, answered] = lifelike(id);
        const log = times(20, (step) => [
          'stderr',
          `\x1b[2m[debug]\x1b[0m call=${id} step=${step} ${words(8)}\n`,
        ]);
        return [asked, ...log, answered];
      };
      return session('noisy', times(100 * scale, logged));
    }),

  async 'published servers'(scale) {
    published ??= await recordPublished();
    return published.flatMap((recorded) => times(10 * scale, () => recorded));
  },
};
