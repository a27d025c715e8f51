// MCP Apps panels, rendered from a test. docs/apps.md gives the meaning of each field.

import { resolve } from 'node:path';
import { callTool } from './tools.ts';
import type { JsonObject } from './types.ts';

export type Mock = ({ tool: string } | { resource: string } | { method: string }) & {
  arguments?: object;
  result?: unknown;
  error?: unknown;
  /** Never answers, as a slow tool. */
  pending?: boolean;
};

export interface Csp {
  connectDomains?: string[];
  resourceDomains?: string[];
  frameDomains?: string[];
  baseUriDomains?: string[];
}

/** Give one of `panelPath`, `html`, `panelUrl` and `panel`, or only `call`. */
export interface RenderOptions {
  /** A built HTML file, relative to `cwd`. */
  panelPath?: string;
  html?: string;
  /** A dev server's page. */
  panelUrl?: string;
  /** A name under `panels` in config; it is built first. */
  panel?: string;
  /** A recorded call's id. */
  call?: number;
  /** The tool's result: its `structuredContent`, or all of it. */
  fixture?: object;
  toolArgs?: object;
  partialArgs?: readonly object[];
  /** Standing answers to the panel's calls; an object maps tools to their results. */
  mocks?: readonly Mock[] | Record<string, unknown>;
  capabilities?: object;
  /** Such as `{ theme: 'dark' }`. */
  hostContext?: object;
  csp?: Csp | 'off';
  mode?: 'dom' | 'screenshot' | 'both';
  viewport?: { width?: number; height?: number };
  runner?: 'chromium' | 'jsdom';
  /** The default is the process's working folder. */
  cwd?: string;
  headers?: Record<string, string>;
  timeoutMs?: number;
}

export interface Step {
  action: {
    type:
      | 'click'
      | 'fill'
      | 'press'
      | 'select'
      | 'check'
      | 'type'
      | 'hover'
      | 'wait'
      | 'resize'
      | 'result'
      | 'hostContext'
      | 'cancel'
      | 'listTools'
      | 'callTool'
      | 'listChanged';
    /** CSS, `text=…`, `label=…` or `role=button[name="…"]`. */
    selector?: string;
    value?: unknown;
  };
  /** Mocks that are used once each. */
  respondWith?: Mock | readonly Mock[];
  /** Whether the result holds the text, and the screenshot, after this step. */
  text?: boolean;
  screenshot?: boolean;
}

export interface InteractOptions extends RenderOptions {
  steps: readonly Step[];
}

export interface Finding {
  kind: string;
  severity: 'error' | 'warning';
  message: string;
  /** What to add to the resource's `_meta.ui.csp`. */
  csp?: Csp;
}

export interface PanelToolCall {
  name: string;
  arguments: JsonObject;
  answeredBy?: string;
  error?: string;
}

export interface RenderResult {
  /** No error, failed step or finding that is an error. */
  ok: boolean;
  findings: Finding[];
  failedStep?: { step: number; action: string; reason: string; nearMatches: string[] };
  settled: boolean;
  busy?: string[];
  notes?: string[];
  text: string;
  dom?: string;
  /** A PNG in base64. */
  screenshot?: string;
  steps?: { step: number; action: string; text?: string; screenshot?: string }[];
  errors: string[];
  consoleMessages: { level: string; text: string }[];
  toolCalls: PanelToolCall[];
  unmappedToolCalls: (PanelToolCall & { respondWith: Mock })[];
  unusedMocks: unknown[];
  openLinkAttempts: JsonObject[];
  downloads: JsonObject[];
  messages: JsonObject[];
  modelContextUpdates: JsonObject[];
  samplingRequests: JsonObject[];
  displayModeRequests: JsonObject[];
  sizeReports: JsonObject[];
  cspViolations: JsonObject[];
  resourceReads?: JsonObject[];
  unmappedRequests?: JsonObject[];
  viewStates?: JsonObject[];
  logs?: JsonObject[];
  notifications?: JsonObject[];
  appToolCalls?: JsonObject[];
  /** How many later entries each list leaves out. */
  omitted?: Record<string, number>;
}

/** Resolves to what `oriel render --json` prints, also for a faulty panel. Rejects if it could not be rendered. */
export function renderPanel(options: RenderOptions): Promise<RenderResult> {
  return render('render_panel', options);
}

/** `renderPanel`, and then steps with real input. */
export function interact(options: InteractOptions): Promise<RenderResult> {
  return render('interact', options);
}

async function render(tool: string, options: RenderOptions): Promise<RenderResult> {
  return callTool(tool, { ...options, cwd: resolve(options.cwd ?? '.') });
}
