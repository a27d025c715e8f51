import { type JsonNode, parseLazily } from '../json/lazy.ts';
import type { CallHead } from '../types.ts';
import { post } from './api.ts';
import { sleep } from './waiting.ts';

export interface Call extends CallHead {
  request?: JsonNode;
  response?: JsonNode;
  /** The tool as its server listed it. */
  definition?: JsonNode;
  isRevealed: boolean;
}

/** The answer has one JSON text a line, so that a huge payload is never parsed whole. */
export async function loadCall(id: number, reveal: boolean, signal: AbortSignal): Promise<Call> {
  const text = await (await post('call', { id, reveal }, signal)).text();
  const [head = '', ...payloads] = text.split('\n');
  const [definition, request, response] = payloads.map((json) => (json ? parseLazily(json) : undefined));
  const pause = (): Promise<void> => sleep(0).then(() => signal.throwIfAborted());
  for (const payload of [definition, request, response]) await payload?.readAhead(pause);
  return { ...JSON.parse(head), definition, request, response, isRevealed: reveal };
}
