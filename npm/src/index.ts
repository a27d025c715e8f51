export { binaryPath } from './binary.ts';
export { type Interception, type Transport, TransportInterceptor } from './interceptor.ts';
export * from './panels.ts';
export type { ExportOptions, ListOptions, Pruned, PruneOptions, ReadOptions } from './recordings.ts';
export { exportSessions, getCall, listCalls, listSessions, prune } from './recordings.ts';
export { callTool } from './tools.ts';
export type * from './types.ts';
