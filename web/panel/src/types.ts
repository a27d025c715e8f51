// What the server sends. crates/store/src/rows.rs explains the fields.

export type Status = 'pending' | 'ok' | 'error' | 'cancelled' | 'timeout' | 'abandoned';

export interface Row {
  id: number;
  session: number;
  run: number | null;
  server: string;
  kind: 'call' | 'notification' | 'stderr' | 'http' | 'stray';
  from: 'client' | 'server';
  method: string | null;
  tool: string | null;
  status: Status;
  failed: boolean;
  startedAt: string;
  durationMs: number | null;
  preview: string;
  error: string | null;
  requestBytes: number;
  responseBytes: number | null;
  parent?: number;
  httpStatus?: number;
  marks?: string[];
}

/** A row of a list. `start` is `startedAt` in milliseconds. */
export interface Entry extends Row {
  tokens: number;
  start: number;
}

export type Headers = [string, string][];

export type HttpEvent =
  | { http: 'request'; method: string; url: string; headers: Headers }
  | { http: 'response'; status: number; headers: Headers }
  | { http: 'endpoint'; url: string }
  | { http: 'closed'; by: string; error?: string };

export interface CallHead extends Row {
  tokens: number;
  requestFrame: number;
  responseFrame: number | null;
  related: Row[];
  relatedOmitted?: number;
  stderr: { at: string; text: string }[];
  stderrOmitted?: number;
  http?: HttpEvent[];
}

interface Peer {
  name: string;
  version?: string | null;
}

export interface Session {
  id: number;
  server: string;
  serverInfo: Peer | null;
  client: Peer | null;
  protocol: string | null;
  status: 'live' | 'ended';
  startedAt: string;
  lastAt: string;
  endedAt: string | null;
  ending: string | null;
  exitCode: number | null;
  signal: string | null;
  crashed: boolean;
  lastStderr: string[];
  calls: number;
  failures: number;
  missedFrames: number;
  prunedFrames: number;
  bytes: number;
  runs: number[];
  pinned: boolean;
  imported: boolean;
  notes: string[];
  transport: string;
  url?: string;
  command?: string[];
}

export interface Run {
  id: number;
  client: string | null;
  startedAt: string;
  lastAt: string;
  sessions: number[];
  servers: string[];
  live: boolean;
}

export interface StatsRow {
  server: string;
  method: string;
  tool: string | null;
  calls: number;
  failures: number;
  p50Ms: number | null;
  p95Ms: number | null;
  maxMs: number | null;
  meanResponseBytes: number | null;
  largestResults: { call: number; bytes: number; tokens: number }[];
  definitionTokens: number | null;
}

export interface Stats {
  rows: StatsRow[];
  definitions: { server: string; tools: number; tokens: number }[];
}

export interface Activity {
  from: string;
  to: string;
  buckets: { calls: number; failures: number }[];
}

export type Path = (string | number)[];

export interface Change {
  kind: 'added' | 'removed' | 'changed' | 'masked';
  path: Path;
  left: string | null;
  right: string | null;
}

export interface Comparison {
  changes: Change[];
  omitted: number;
}

/** From and to, in milliseconds since the epoch. */
export type Span = readonly [number, number];
