// The jsdom runner, under Node. It reads orders and calls from stdin and writes reports and answers to stdout,
// one JSON value a line. Its argument is the folder of the jsdom package.

import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { format } from 'node:util';
import { type Context, runInContext } from 'node:vm';
import type { View } from '../../locator/src/dom/tree.ts';
import { Locator } from '../../locator/src/prepare.ts';
import { addMissing, cutNetwork, forbidEval, reportLoads } from './jsdom/globals.ts';
import { giveInput } from './jsdom/input.ts';
import { asJson, type Layout, type Order, type Resource } from './protocol.ts';
import { Inspector, type Report } from './view/inspector.ts';

interface Call {
  type: 'call';
  method: string;
  args: never[];
}

interface Jsdom {
  JSDOM: new (html: string, options: object) => { getInternalVMContext(): Context };
  VirtualConsole: new () => { on(event: string, listener: (...args: never[]) => void): void };
}

const FRAME_MS = 17;
const LEVELS = ['log', 'info', 'warn', 'error', 'debug'];
const TRAILING_EXPORTS = /\bexport\s*\{[^}]*\}\s*;?\s*$/;

const [, folder = '', url = ''] = process.argv;
const { JSDOM, VirtualConsole } = createRequire(`${folder}/`)(folder) as Jsdom;

const write = (value: object): void => void process.stdout.write(`${JSON.stringify(value)}\n`);
const report: (report: Report) => void = write;

function reportError(lead: string, error: unknown): void {
  const lines = String((error as Error | null)?.stack ?? error).split('\n');
  // Node puts the line of source first, which in a bundle is the whole program.
  const start = lines.findIndex((line) => line.startsWith(String(error).split('\n')[0] ?? ''));
  const own = lines.slice(Math.max(start, 0)).filter((line) => !/node:|\[eval\]|node_modules/.test(line));
  report({ type: 'error', text: `${lead} ${own.join('\n')}` });
}

let layout: Layout = { width: 0, height: 0, theme: 'light' };
let stage: { view: View; inspector: Inspector; parent: object; locator: Locator } | undefined;

function furnish(view: View, { html, policy }: Resource): void {
  addMissing(view, () => layout.theme);
  cutNetwork(view, report);
  if (policy) forbidEval(view, report);
  const clock = { frame: () => setTimeout(FRAME_MS), turn: () => setImmediate() };
  const inspector = new Inspector(view, html, clock, report);
  const parent = {
    postMessage(message: unknown): void {
      inspector.count('sent');
      report({ type: 'message', message: asJson(message) });
    },
  };
  Object.defineProperty(view, 'parent', { value: parent });
  stage = { view, inspector, parent, locator: new Locator(view) };
  Object.assign(view, { innerWidth: layout.width, innerHeight: layout.height });
}

function load(resource: Resource): void {
  const virtualConsole = new VirtualConsole();
  for (const level of LEVELS) {
    virtualConsole.on(level, (...args: unknown[]) =>
      report({ type: 'console', level, text: format(...args) }),
    );
  }
  virtualConsole.on('jsdomError', (error: Error & { type?: string; detail?: unknown }) => {
    if (error.type?.startsWith('unhandled')) reportError('Uncaught', error.cause ?? error.detail);
    else report({ type: 'console', level: 'warn', text: `jsdom: ${error.message}` });
  });
  const dom = new JSDOM(resource.html, {
    url,
    virtualConsole,
    runScripts: 'dangerously',
    pretendToBeVisual: true,
    beforeParse: (view: View) => furnish(view, resource),
  });
  for (const script of stage?.view.document.querySelectorAll('script[type=module]:not([src])') ?? []) {
    runModule(script.textContent, dom.getInternalVMContext());
  }
}

/** jsdom skips modules. A single-file bundle imports nothing, so it can run as a classic script. */
function runModule(source: string, context: Context): void {
  const body = source.replace(TRAILING_EXPORTS, '').replace(/\bimport\.meta\b/g, 'import_meta');
  try {
    const wrapped = `(async (import_meta) => {'use strict';${body}\n})`;
    const run: (meta: object) => Promise<void> = runInContext(wrapped, context, url);
    run({ url }).catch((error) => reportError('Uncaught', error));
  } catch (error) {
    reportError('The jsdom runner can only run a module that imports nothing:', error);
  }
}

function obey(order: Order): void {
  if (order.type === 'load') load(order);
  if (order.type === 'layout') layout = order;
  if (order.type === 'post' && stage) {
    const { view, parent } = stage;
    const data = view.JSON.parse(JSON.stringify(order.message));
    const event = new view.MessageEvent('message', { data, origin: new URL(url).origin });
    view.dispatchEvent(Object.defineProperty(event, 'source', { value: parent }));
  }
  stage?.inspector.count('delivered');
}

async function answer({ method, args }: Call): Promise<unknown> {
  if (!stage) throw new Error('no panel is loaded');
  if (method === 'input') return giveInput(stage.view, stage.locator, args as never);
  if (method === 'snapshot') reportLoads(stage.view, report);
  return Reflect.apply(Reflect.get(stage.inspector, method), stage.inspector, args);
}

process.on('unhandledRejection', (reason) => reportError('Uncaught (in promise)', reason));
createInterface({ input: process.stdin })
  .on('close', () => process.exit())
  .on('line', (line) => {
    const request: Order | Call = JSON.parse(line);
    if (request.type !== 'call') return obey(request);
    answer(request).then(
      (result) => write({ answers: request.method, result }),
      (error) => write({ answers: request.method, error: String(error) }),
    );
  });
report({ type: 'ready' });
