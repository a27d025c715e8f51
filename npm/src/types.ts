// The shapes that the binary prints. docs/formats.md and docs/http-api.md give each field's meaning.

export type JsonObject = Record<string, unknown>;
export type Side = 'client' | 'server';
export type CallStatus = 'pending' | 'ok' | 'error' | 'timeout' | 'cancelled' | 'abandoned';
export type TransportKind = 'stdio' | 'http' | 'sse' | 'external';

export interface InterceptorOptions {
  /** The server's name in recordings. The default is its own. */
  serverId?: string | undefined;
  /** A call with no reply or progress for this long shows as timed out. The call itself goes on. Default: 30000. */
  callTimeoutMs?: number | undefined;
  /** Whether to emit `raw:message`. Every frame is recorded either way. Default: false. */
  captureRaw?: boolean | undefined;
  /** With `false`, the session goes to a throwaway store that ends with the process. Default: true. */
  record?: boolean | undefined;
}

export interface Peer {
  name: string;
  version?: string | null;
}

export interface SessionInfo {
  id: number;
  server: string;
  serverInfo: Peer | null;
  client: Peer | null;
  protocol: string | null;
  transport: TransportKind;
  status: 'live' | 'ended';
  startedAt: string;
  lastAt: string;
  endedAt: string | null;
  endedBy: Side | 'recorder' | null;
  /** How it ended, in words. */
  ending: string | null;
  exitCode: number | null;
  signal: string | null;
  crashed: boolean;
  lastStderr: string[];
  calls: number;
  failures: number;
  abandoned: number;
  frames: number;
  missedFrames: number;
  prunedFrames: number;
  bytes: number;
  runs: number[];
  pinned: boolean;
  imported: boolean;
  probe: boolean;
  notes: string[];
  callTimeoutMs: number;
  url?: string;
  command?: string[];
  cwd?: string;
}

export interface Call {
  id: number;
  session: number;
  run: number | null;
  server: string;
  kind: 'call' | 'notification' | 'stderr' | 'http' | 'stray';
  from: Side;
  method: string | null;
  tool: string | null;
  status: CallStatus;
  failed: boolean;
  startedAt: string;
  /** Null while a reply may still come. */
  durationMs: number | null;
  rpcId: string | number | null;
  preview: string;
  error: string | null;
  requestBytes: number;
  responseBytes: number | null;
  /** The call that this one continues or reports on. */
  parent?: number;
  httpStatus?: number;
  marks?: string[];
}

export interface CallDetail extends Call {
  /** The JSON-RPC message; a string if it is not JSON, and null if there is none. */
  request: JsonObject | string | null;
  response: JsonObject | string | null;
  requestFrame: number;
  responseFrame: number | null;
  /** Progress, cancellation, further round trips and task polls. */
  related: Call[];
  stderr: { at: string; text: string }[];
}

interface ToolCall {
  /** Its id in the store. */
  call: number;
  tool: string;
  arguments: JsonObject;
}

interface EventFields {
  'session:start': { client: string | null };
  'session:end': { calls: number; failures: number };
  'server:connected': { transport: TransportKind };
  'server:disconnected': { reason: string | null; exitCode: number | null; crashed: boolean };
  'tool:start': ToolCall;
  'tool:end': ToolCall & { result: JsonObject | null; latencyMs: number };
  'tool:error': ToolCall & {
    status: Exclude<CallStatus, 'pending' | 'ok'>;
    error: { message: string; code?: number };
    /** Of a tool that said `isError`. */
    result?: JsonObject;
    latencyMs: number;
  };
  'raw:message': { from: Side; message: JsonObject };
}

export type EventType = keyof EventFields;

export type EventOf<Type extends EventType> = {
  [Each in Type]: { type: Each; session: number; server: string; at: string } & EventFields[Each];
}[Type];

export type TrafficEvent = EventOf<EventType>;
