// Brings jsdom's window closer to a sandboxed frame's: what panels count on is added, and the network and
// eval are taken away.

import type { View } from '../../../locator/src/dom/tree.ts';
import type { Report } from '../view/inspector.ts';

const FROM_NODE = [
  'CompressionStream',
  'DecompressionStream',
  'Headers',
  'ReadableStream',
  'Request',
  'Response',
  'TextDecoder',
  'TextEncoder',
  'TransformStream',
  'WritableStream',
  'structuredClone',
] as const;

const nothing = (): void => {};

export function addMissing(view: View, theme: () => string): void {
  class Observer {
    observe = nothing;
    unobserve = nothing;
    disconnect = nothing;
  }
  const matchMedia = (media: string): object =>
    Object.assign(new view.EventTarget(), {
      media,
      matches: media.replaceAll(' ', '').includes(`prefers-color-scheme:${theme()}`),
      addListener: nothing,
      removeListener: nothing,
    });
  const missing = {
    ...Object.fromEntries(FROM_NODE.map((name) => [name, globalThis[name]])),
    ResizeObserver: Observer,
    IntersectionObserver: Observer,
    matchMedia,
  };
  for (const [name, value] of Object.entries(missing))
    if (!(name in view)) Object.assign(view, { [name]: value });
  view.Element.prototype.scrollIntoView ??= nothing;
}

export function cutNetwork(view: View, report: (report: Report) => void): void {
  const refuse = (target: unknown): Error => {
    const url = String((target as Request).url ?? target);
    report({
      type: 'load',
      directive: 'connect-src',
      blocked: URL.parse(url, view.document.baseURI)?.href ?? url,
    });
    return new view.TypeError('Failed to fetch');
  };
  const failLater = (target: EventTarget): unknown =>
    view.setTimeout(() => target.dispatchEvent(new view.Event('error')));
  class Socket extends view.EventTarget {
    close = nothing;
    constructor(url: unknown) {
      super();
      refuse(url);
      failLater(this);
    }
  }
  Object.assign(view, {
    fetch: (target: unknown) => view.Promise.reject(refuse(target)),
    WebSocket: Socket,
    EventSource: Socket,
  });
  const request = view.XMLHttpRequest.prototype;
  const open = request.open;
  request.open = function (this: XMLHttpRequest, method: string, url: string | URL): void {
    refuse(url);
    open.call(this, method, url, true);
  };
  request.send = function (this: XMLHttpRequest): void {
    failLater(this);
  };
}

export function forbidEval(view: View, report: (report: Report) => void): void {
  const refuse = (blocked: string, code: unknown): never => {
    report({ type: 'violation', directive: 'script-src', blocked, sample: String(code ?? '').slice(0, 40) });
    throw new view.EvalError('Compiling code violates the Content Security Policy');
  };
  // jsdom compiles an inline handler, which the policy allows, with the window's own `Function`.
  function trap(original: object, args: unknown[]): object {
    const caller: { stack?: string } = {};
    Error.captureStackTrace(caller, trap);
    const isHandler = caller.stack?.split('\n', 3).some((line) => line.includes('create-event-accessor'));
    return isHandler ? Reflect.construct(original as FunctionConstructor, args) : refuse('eval', args.at(-1));
  }
  const guarded = (original: object): object =>
    new Proxy(original, { construct: trap, apply: (target, _, args) => trap(target, args) });
  const compile = async (): Promise<never> => refuse('wasm-eval', '');
  Object.assign(view, { eval: guarded(view.eval), Function: guarded(view.Function) });
  Object.assign(view.WebAssembly, {
    compile,
    instantiate: compile,
    Module: new Proxy(view.WebAssembly.Module, { construct: () => refuse('wasm-eval', '') }),
  });
}

const LOADS: [selector: string, attribute: string, directive: string][] = [
  ['script[src]', 'src', 'script-src'],
  ['link[rel=stylesheet][href]', 'href', 'style-src'],
  ['img[src]', 'src', 'img-src'],
  ['video[src], audio[src], source[src]', 'src', 'media-src'],
  ['iframe[src]', 'src', 'frame-src'],
];

/** jsdom fetches none of these, so Rust is told what a browser would have asked for. */
export function reportLoads({ document }: View, report: (report: Report) => void): void {
  for (const [selector, attribute, directive] of LOADS) {
    for (const element of document.querySelectorAll(selector)) {
      report({ type: 'load', directive, blocked: Reflect.get(element, attribute) });
    }
  }
}
