// Made-up but lifelike tool calls, the same on every run. As a program, it is the server that answers them.

import { createInterface } from 'node:readline';

const WORDS = (
  'account branch build cache client column commit config deploy error event export field folder handler index ' +
  'invoice issue layout merge metric module order owner page parser payment query queue record release report ' +
  'request review route schema search server session table task test ticket timeout update user value worker'
).split(' ');

/** Numbers and words that depend on `seed` alone. */
export function dice(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  const below = (limit) => {
    state = (Math.imul(state ^ (state >>> 15), 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const word = () => WORDS[below(WORDS.length)];
  const words = (count) => Array.from({ length: count }, word).join(' ');
  return { below, word, words };
}

const TOOLS = {
  search: ({ words, below }) => ({ query: words(1 + below(4)), limit: 10 + below(40) }),
  read_file: ({ word }) => ({ path: `/srv/app/${word()}/${word()}.ts` }),
  write_file: ({ word, words, below }) => ({ path: `/srv/app/${word()}.md`, content: words(5 + below(80)) }),
  list_issues: ({ word, below }) => ({ repo: `${word()}/${word()}`, state: 'open', page: 1 + below(9) }),
  get_issue: ({ word, below }) => ({ repo: `${word()}/${word()}`, number: below(20_000) }),
  run_query: ({ word, below }) => ({ sql: `select ${word()} from ${word()} where id = ${below(1e6)}` }),
};
const TOOL_NAMES = Object.keys(TOOLS);

/** Each tool, with a schema that its arguments fit. */
export const definitions = () =>
  TOOL_NAMES.map((name) => {
    const members = Object.entries(TOOLS[name](dice(1)));
    const properties = Object.fromEntries(members.map(([key, value]) => [key, { type: typeof value }]));
    return { name, inputSchema: { type: 'object', properties, required: Object.keys(properties) } };
  });

/** The params of the call with this id. */
export function callParams(id) {
  const random = dice(id);
  const name = TOOL_NAMES[random.below(TOOL_NAMES.length)];
  return { name, arguments: TOOLS[name](random) };
}

/** One call in 25 fails, and one in 200 has a result of many kilobytes. */
export function outcome(id) {
  const { below, word, words } = dice(~id);
  const text = (value) => ({ content: [{ type: 'text', text: value }] });
  const luck = below(200);
  if (luck < 2) return { error: { code: -32602, message: `Invalid ${word()}` } };
  if (luck < 8) return { result: { ...text(`No such ${word()}: ${words(2)}`), isError: true } };
  if (luck === 8) return { result: text(words(1000 + below(4000))) };
  if (luck < 80) return { result: text(JSON.stringify({ id, title: words(6), body: words(below(60)) })) };
  return { result: text(words(3 + below(60))) };
}

if (import.meta.main) {
  const serverInfo = { name: process.argv[2], version: '1.0.0' };
  for await (const line of createInterface(process.stdin)) {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) continue;
    const welcome = { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
    const opening = method === 'initialize' ? welcome : method === 'tools/list' && { tools: definitions() };
    const answer = opening ? { result: opening } : outcome(id);
    process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...answer })}\n`);
  }
}
