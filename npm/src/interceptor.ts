// A transport that behaves as the one inside it, and tells a session what crosses.

import type { ChildProcess } from 'node:child_process';
import { resolve } from 'node:path';
import { type ExportOptions, type ListOptions, type ReadOptions, Recordings } from './recordings.ts';
import { type Listener, messageOf, Session } from './session.ts';
import type { Call, CallDetail, EventOf, EventType, InterceptorOptions, SessionInfo, Side } from './types.ts';

/** What the transports of both SDK generations have in common. */
export interface Transport {
  start(): Promise<void>;
  send(message: object, options?: object): Promise<void>;
  close(): Promise<void>;
}

/** What a wrapped transport has beside its own members. Each read first waits for the traffic so far. */
export interface Interception {
  /** Events are masked, and come a moment after their traffic. `raw:message` needs `captureRaw`. */
  on<Type extends EventType>(type: Type, listener: (event: EventOf<Type>) => unknown): this;
  off<Type extends EventType>(type: Type, listener: (event: EventOf<Type>) => unknown): this;
  /** Resolves when the traffic so far is stored, and its events are delivered. */
  flush(): Promise<void>;
  getSession(): Promise<SessionInfo>;
  /** This session's calls, oldest first. The filter is that of `oriel calls`. */
  listCalls(filter?: string, options?: ListOptions): Promise<Call[]>;
  getCall(id: number, options?: ReadOptions): Promise<CallDetail>;
  /** The unanswered request with this JSON-RPC id. Each side numbers its own; the default is the client's. */
  getPendingCall(rpcId: string | number, from?: Side): Promise<CallDetail | undefined>;
  exportSession(options?: ExportOptions): Promise<string>;
}

export type TransportInterceptor<Inner extends Transport = Transport> = Inner & Interception;

type Members = Record<PropertyKey, unknown>;
type Callback = (...args: unknown[]) => unknown;

/** What the SDKs' transports keep to themselves. Without it, a session only says less. */
interface Internals {
  _serverParams?: { command: string; args?: string[]; cwd?: string; env?: object };
  _requestInit?: RequestInit;
  _url?: URL;
  _process?: ChildProcess;
}

const wrappers = new WeakSet<object>();

/** Wraps any transport of the TypeScript SDK, on either side, and records what crosses it. */
export const TransportInterceptor = class TransportInterceptor {
  constructor(transport: Transport, options: InterceptorOptions = {}) {
    if (typeof transport?.send !== 'function') {
      throw new TypeError('TransportInterceptor needs a transport, which has start, send and close');
    }
    // biome-ignore lint/correctness/noConstructorReturn: the SDK tells transports apart by prototype and members.
    return wrap(transport, new Session(options, () => describe(transport)));
  }

  static [Symbol.hasInstance](value: object): boolean {
    return wrappers.has(value);
  }
} as unknown as new <Inner extends Transport>(
  transport: Inner,
  options?: InterceptorOptions,
) => TransportInterceptor<Inner>;

function wrap(transport: Transport & Internals, session: Session): Transport {
  const inner = transport as unknown as Members;
  const { methods, observers } = watch(transport, session);
  // The SDK replaces `start` and `close` for a while, and calls the old ones: that must not reach the inner one.
  const own: Members = Object.assign(Object.create(null), methods, reading(session), {
    on(type: EventType, listener: Listener): Transport {
      session.on(type, listener);
      return wrapper;
    },
    off(type: EventType, listener: Listener): Transport {
      session.off(type, listener);
      return wrapper;
    },
  });
  /** From each hook on the inner transport to the callback that it was set for. */
  const hooked = new WeakMap<object, Callback>();

  function get(key: PropertyKey): unknown {
    if (key in own) return own[key];
    const value = inner[key];
    if (typeof value !== 'function') return value;
    if (observers.has(key)) return hooked.get(value) ?? value;
    // A method with private fields works only on the object itself.
    return key === 'constructor' || Object.hasOwn(inner, key) ? value : value.bind(inner);
  }

  function set(key: PropertyKey, value: unknown): boolean {
    const observe = observers.get(key);
    if (!observe || typeof value !== 'function') return Reflect.set(key in own ? own : inner, key, value);
    const hook: Callback = (...args) => {
      observe(args[0]);
      return value.apply(inner, args);
    };
    hooked.set(hook, value as Callback);
    return Reflect.set(inner, key, hook);
  }

  for (const key of observers.keys()) if (inner[key]) set(key, inner[key]);
  const wrapper = new Proxy(transport, {
    get: (_, key) => get(key),
    set: (_, key, value) => set(key, value),
    has: (_, key) => key in own || key in inner,
  });
  wrappers.add(wrapper);
  return wrapper;
}

/** The three methods, and what looks at the three callbacks. */
function watch(
  inner: Transport & Internals,
  session: Session,
): { methods: Transport; observers: Map<PropertyKey, (argument: unknown) => void> } {
  let isClosing = false;
  let server: ChildProcess | undefined;
  const closed = (): void =>
    session.close({
      cause: isClosing ? 'program' : 'peer',
      exitCode: server?.exitCode,
      signal: server?.signalCode,
    });
  const failed = (error: unknown): void => {
    if (!isClosing) session.note(`The transport reported an error: ${messageOf(error)}`);
  };
  const methods: Transport = {
    async start(...args) {
      const isFirst = session.open();
      isClosing = false;
      try {
        const started = inner.start(...args);
        server = inner._process;
        return await started;
      } catch (error) {
        if (isFirst) session.close({ cause: 'notStarted', error: messageOf(error) });
        throw error;
      }
    },
    send(message, options) {
      session.hold('>', message);
      try {
        return inner.send(message, options);
      } finally {
        // While the peer is at work on it.
        session.recorder?.release();
      }
    },
    async close(...args) {
      isClosing = true;
      try {
        return await inner.close(...args);
      } finally {
        closed();
        await session.deliver();
      }
    },
  };
  const received = (message: unknown): void => session.received(message);
  return {
    methods,
    observers: new Map(Object.entries({ onmessage: received, onerror: failed, onclose: closed })),
  };
}

function reading(session: Session): Omit<Interception, 'on' | 'off'> {
  const flush = async (): Promise<void> => session.recorder?.flush();
  async function read<T>(use: (recordings: Recordings, scope: string) => Promise<T>): Promise<T> {
    await flush();
    if (session.id === undefined) {
      throw new Error('this transport has no recording: it has not been started, or its recorder failed');
    }
    return use(new Recordings(session.recorder?.env), `session:${session.id}`);
  }
  return {
    flush,
    getSession: () => read(async (all, scope) => (await all.sessions(scope))[0] as SessionInfo),
    listCalls: (filter = '', options) => read((all, scope) => all.calls(`${scope} ${filter}`, options)),
    getCall: (id, options) => read((all) => all.call(id, options)),
    getPendingCall: (rpcId, from = 'client') =>
      read(async (all, scope) => {
        const open = await all.calls(`${scope} status:pending,timeout from:${from}`);
        const found = open.find((call) => call.rpcId === rpcId);
        return found && all.call(found.id);
      }),
    exportSession: (options) => read((all, scope) => all.export(scope, options)),
  };
}

function describe(transport: Transport & Internals): object {
  const { _serverParams: stdio, _url: url, _requestInit: request, constructor: kind } = transport;
  const name = kind?.name ?? '';
  const kinds = {
    stdio: stdio || name.includes('Stdio'),
    sse: name.includes('SSE'),
    http: url || name.includes('HTTP'),
  };
  return {
    transport: Object.entries(kinds).find(([, matches]) => matches)?.[0] ?? 'external',
    command: stdio && [stdio.command, ...(stdio.args ?? [])].map(String),
    cwd: stdio && resolve(String(stdio.cwd ?? '.')),
    url: url?.toString(),
    env: textPairs(stdio?.env),
    headers: textPairs(request?.headers),
  };
}

/** Of an object, a list of pairs or `Headers`. Oriel masks the secrets among them where a payload repeats one. */
function textPairs(given: object | undefined): string[][] {
  if (!given) return [];
  const pairs = Symbol.iterator in given ? [...(given as Iterable<unknown[]>)] : Object.entries(given);
  return pairs.map(([name, value]) => [String(name), String(value)]);
}
