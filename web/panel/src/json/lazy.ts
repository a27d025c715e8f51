// JSON read on demand. `JSON.parse` would block on a huge result, round long numbers, reorder keys and hide
// repeated ones.

import type { Path } from '../types.ts';

const [QUOTE, COMMA, COLON, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [
  34, 44, 58, 92, 91, 93, 123, 125,
];
/** Reading into a longer value takes long enough to notice. */
const LARGE_CHARS = 1 << 20;

const isSpace = (code: number): boolean => code <= 32;

export class JsonNode {
  readonly key: string | number | undefined;
  readonly parent: JsonNode | undefined;
  /** The value as it was written. */
  readonly raw: string;
  #children: JsonNode[] | undefined;
  #text: string | undefined;
  #inner: string | undefined;

  constructor(raw: string, key?: string | number, parent?: JsonNode) {
    this.raw = raw;
    this.key = key;
    this.parent = parent;
  }

  get type(): 'object' | 'array' | 'string' | 'number' | 'keyword' {
    const first = this.raw[0] ?? '';
    if (first === '"') return 'string';
    if (first === '{' || first === '[') return first === '{' ? 'object' : 'array';
    return 'tfn'.includes(first) ? 'keyword' : 'number';
  }

  /** A string's text; any other value as it was written. */
  get text(): string {
    if (this.type !== 'string') return this.raw;
    this.#text ??= this.raw.includes('\\') ? (JSON.parse(this.raw) as string) : this.raw.slice(1, -1);
    return this.#text;
  }

  /** The object or array that this is, or that this string holds. Empty for anything else. */
  get container(): string {
    if (this.type !== 'string') return this.type === 'object' || this.type === 'array' ? this.raw : '';
    this.#inner ??=
      /^"(?:\s|\\[nrt])*[[{]/.test(this.raw.slice(0, 200)) && isJson(this.text) ? this.text.trim() : '';
    return this.#inner;
  }

  get children(): JsonNode[] {
    this.#children ??= membersOf(this.container, this);
    return this.#children;
  }

  get isQuickToOpen(): boolean {
    return this.raw.length <= LARGE_CHARS || this.#children !== undefined;
  }

  /** Reads the top levels of a large value, a step at a time, so that no step holds the page up. */
  async readAhead(pause: () => Promise<void>, levels = 6): Promise<void> {
    if (this.isQuickToOpen || levels === 0) return;
    for (const step of ['text', 'container', 'children'] as const) {
      await pause();
      void this[step];
    }
    for (const child of this.children) if (!child.isQuickToOpen) await child.readAhead(pause, levels - 1);
  }

  get path(): Path {
    return this.parent && this.key !== undefined ? [...this.parent.path, this.key] : [];
  }

  get(...path: Path): JsonNode | undefined {
    const child = (node: JsonNode | undefined, key: string | number): JsonNode | undefined =>
      typeof key === 'number' ? node?.children[key] : node?.children.findLast((it) => it.key === key);
    return path.reduce(child, this);
  }
}

/** `json` must be valid. */
export const parseLazily = (json: string): JsonNode => new JsonNode(json.trim());

function membersOf(json: string, parent: JsonNode): JsonNode[] {
  const members: JsonNode[] = [];
  const isObject = json.charCodeAt(0) === OPEN_OBJECT;
  let at = skipSeparators(json, 1);
  while (at < json.length - 1) {
    let key: string | number = members.length;
    if (isObject) {
      const keyEnd = endOfString(json, at);
      key = JSON.parse(json.slice(at, keyEnd)) as string;
      at = skipSeparators(json, keyEnd);
    }
    const end = endOfValue(json, at);
    members.push(new JsonNode(json.slice(at, end), key, parent));
    at = skipSeparators(json, end);
  }
  return members;
}

function skipSeparators(json: string, from: number): number {
  let at = from;
  for (let code = json.charCodeAt(at); isSpace(code) || code === COMMA || code === COLON; ) {
    code = json.charCodeAt(++at);
  }
  return at;
}

function endOfString(json: string, start: number): number {
  for (let at = json.indexOf('"', start + 1); at >= 0; at = json.indexOf('"', at + 1)) {
    let slashes = 0;
    while (json.charCodeAt(at - 1 - slashes) === BACKSLASH) slashes++;
    if (slashes % 2 === 0) return at + 1;
  }
  return json.length;
}

function endOfValue(json: string, start: number): number {
  let depth = 0;
  for (let at = start; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) {
      at = endOfString(json, at) - 1;
      if (depth === 0) return at + 1;
    } else if (code === OPEN_ARRAY || code === OPEN_OBJECT) depth++;
    else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) {
      if (depth <= 1) return at + depth;
      depth--;
    } else if (depth === 0 && (code === COMMA || isSpace(code))) return at;
  }
  return json.length;
}

/** Of a string, only its opening quote. */
const TOKEN = /[ \t\r\n]*(?:[[\]{},:"]|true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)/y;
/** Bounded, because each repeat takes room on the stack. */
const STRING_PART = /(?:[ !#-[\]-\uffff]+|\\["\\/bfnrt]|\\u[\da-fA-F]{4}){1,1000}/y;

/** Checks the grammar of an object or array without building anything, which is quicker than parsing. */
export function isJson(text: string): boolean {
  const closers: number[] = [];
  let expects: 'value' | 'key' | 'colon' | 'comma' = 'value';
  let mayClose = false;
  for (TOKEN.lastIndex = 0; TOKEN.test(text); ) {
    const code = text.charCodeAt(TOKEN.lastIndex - 1);
    while (code === QUOTE && text.charCodeAt(TOKEN.lastIndex++) !== QUOTE) {
      STRING_PART.lastIndex = TOKEN.lastIndex - 1;
      if (!STRING_PART.test(text)) return false;
      TOKEN.lastIndex = STRING_PART.lastIndex;
    }
    const opens = code === OPEN_ARRAY || code === OPEN_OBJECT;
    if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) {
      if (!mayClose || closers.pop() !== code) return false;
      if (closers.length === 0) return /^[ \t\r\n]*$/.test(text.slice(TOKEN.lastIndex));
      expects = 'comma';
    } else if (expects === 'comma') {
      if (code !== COMMA) return false;
      expects = closers.at(-1) === CLOSE_OBJECT ? 'key' : 'value';
    } else if (expects === 'colon') {
      if (code !== COLON) return false;
      expects = 'value';
    } else if (expects === 'key') {
      if (code !== QUOTE) return false;
      expects = 'colon';
    } else if (opens) {
      closers.push(code === OPEN_ARRAY ? CLOSE_ARRAY : CLOSE_OBJECT);
      expects = code === OPEN_ARRAY ? 'value' : 'key';
    } else if (code === COMMA || code === COLON) return false;
    else expects = 'comma';
    mayClose = opens || expects === 'comma';
  }
  return false;
}
