// A value of the running app. What the probe left out is read on opening, and a plain value can be edited.

import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { count, counted } from '../../format.ts';
import { Icon } from '../../ui/Icon.tsx';
import { LongText, MASK } from '../../ui/Text.tsx';
import { doing, useTool } from '../tools.ts';
import { jsonOrText } from './fields.tsx';

export interface Access {
  /** The call that gives what is at a path, as its answer's `value` unless `pick` finds it. */
  read?: { tool: string; args: object; pick?: (answer: never) => unknown };
  /** How to set what is at a path, if it can be set. */
  writerOf?: (path: string[]) => ((value: unknown) => Promise<unknown>) | undefined;
}

interface Props extends Access {
  of: unknown;
  path?: string[];
}

const OPEN_MEMBERS = 12;
const MAX_MEMBERS = 1000;
const PREVIEW_CHARS = 80;
/** What the probe writes for what JSON cannot hold. */
const STAND_IN =
  /^\[(undefined|redacted|circular|function |accessor|getter|view|Window|NaN|-?Infinity|<|[A-Z])[^\]]*\]$/;

/** Saved, these would not be what the app had: a cut text, a Date, a BigInt, or lines in a one-line field. */
const UNFAITHFUL = /… \(\d+ characters\)$|^\d{4}-\d\d-\d\dT[\d:.]{12}Z$|^-?\d+n$|[\r\n]/;

type Members = Record<string, unknown>;
const isBranch = (value: unknown): value is Members =>
  typeof value === 'object' && value !== null && Object.keys(value).length > 0;
const moreIn = (value: Members): number => Number((Array.isArray(value) ? value.at(-1) : value)?.$more ?? 0);
/** A path is written with dots, so it cannot lead through every name. */
const isReachable = (path: string[]): boolean => path.every((step) => /^[^.[\]]+$/.test(step));

function entriesOf(value: Members): [string, unknown][] {
  const entries = Object.entries(value);
  return moreIn(value) ? entries.slice(0, -1) : entries;
}

export function preview(value: unknown, limit = PREVIEW_CHARS): string {
  const brief = (_: string, it: unknown): unknown => (isBranch(it) && it.$collapsed ? it.$collapsed : it);
  if (typeof value === 'string' && STAND_IN.test(value)) return value.slice(0, limit);
  const text =
    isBranch(value) && value.$collapsed ? String(value.$collapsed) : (JSON.stringify(value, brief) ?? '');
  return text.length > limit ? `${text.slice(0, limit)}…` : text;
}

export function Value(props: Props): JSX.Element {
  return isBranch(props.of) ? (
    <div class="ng-value">
      <Children {...props} />
    </div>
  ) : (
    <span class="ng-value">
      <Leaf {...props} />
    </span>
  );
}

function Children({ of, path = [], ...access }: Props): JSX.Element {
  const [wantsAll, setWantsAll] = useState(false);
  const read = isReachable(path) ? access.read : undefined;
  const isCollapsed = isBranch(of) && Boolean(of.$collapsed);
  const limit = wantsAll ? MAX_MEMBERS : undefined;
  const args =
    read && (isCollapsed || wantsAll)
      ? { ...read.args, path: path.join('.') || undefined, limit }
      : undefined;
  const { value: answer, error } = useTool<{ value: unknown }>(read?.tool ?? '', args);
  const value = answer ? (read?.pick?.(answer as never) ?? answer.value) : of;
  if (error) return <p class="failed">{error}</p>;
  if (!isBranch(value)) return <Leaf of={value} path={path} {...access} />;
  if (value.$collapsed) return <p class="muted">{read ? 'Loading…' : preview(value)}</p>;
  const entries = entriesOf(value);
  const more = moreIn(value) + Math.max(0, entries.length - MAX_MEMBERS);
  return (
    <ul>
      {entries.slice(0, MAX_MEMBERS).map(([key, member]) => (
        <Member key={key} of={member} path={[...path, key]} {...access} />
      ))}
      {more > 0 && (
        <li class="muted">
          {read && !wantsAll ? (
            <button
              type="button"
              class="link"
              onClick={() => setWantsAll(true)}
            >{`${count(more)} more…`}</button>
          ) : (
            `${count(more)} more`
          )}
        </li>
      )}
    </ul>
  );
}

function Member(props: Props & { path: string[] }): JSX.Element {
  const { of, path, read } = props;
  const isSmall = isBranch(of) && !of.$collapsed && Object.keys(of).length <= OPEN_MEMBERS;
  const [isOpen, setOpen] = useState(isSmall && path.length < 3 && JSON.stringify(of).length < 1000);
  const name = (
    <span class={/^\d+$/.test(path.at(-1) ?? '') ? 'json-index' : 'json-key'}>{path.at(-1)}: </span>
  );
  if (!isBranch(of) || (of.$collapsed && !read)) {
    return (
      <li>
        {name}
        {isBranch(of) ? <span class="muted">{preview(of)}</span> : <Leaf {...props} />}
      </li>
    );
  }
  const items = Array.isArray(of) && `[${counted(entriesOf(of).length + moreIn(of), 'item')}]`;
  return (
    <li>
      <button type="button" class="ng-branch" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name="chevron" />
        {name}
        <span class="muted">{isOpen ? items : preview(of)}</span>
      </button>
      {isOpen && <Children {...props} />}
    </li>
  );
}

function Leaf({ of, path = [], writerOf }: Props): JSX.Element {
  const [isEditing, setEditing] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const wasLeftByKey = useRef(false);
  useLayoutEffect(() => {
    if (!isEditing && wasLeftByKey.current) button.current?.focus();
    wasLeftByKey.current = false;
  }, [isEditing]);

  const isUnset = of === undefined || of === null || of === '[undefined]';
  const isText = typeof of === 'string' && !STAND_IN.test(of);
  const text = typeof of === 'string' ? of : (JSON.stringify(of) ?? '[undefined]');
  const look = isText
    ? 'json-string'
    : typeof of === 'number'
      ? 'json-number'
      : typeof of === 'string'
        ? 'muted'
        : 'json-keyword';
  const isWhole = isText ? !text.includes(MASK) && !UNFAITHFUL.test(text) : isUnset || typeof of !== 'string';
  const write = isWhole && isReachable(path) && text.length <= 1000 ? writerOf?.(path) : undefined;
  const name = path.join('.') || 'the value';
  if (!write) {
    return (
      <span class={look}>
        <LongText text={text} limit={1000} />
      </span>
    );
  }
  if (!isEditing) {
    return (
      <button
        type="button"
        class={`ng-editable ${look}`}
        title={`Edit ${name}`}
        ref={button}
        onClick={() => setEditing(true)}
      >
        {text}
      </button>
    );
  }
  const set = (typed: string): Promise<void> =>
    doing(`set ${name}`, async () => {
      const value = isText ? typed : jsonOrText(typed);
      if (!isText && !isUnset && value === typed)
        throw new Error(`${typed || 'nothing'} is not JSON; put text in quotes`);
      await write(value);
      return `Set ${name}`;
    });
  const onEnd = (typed: string | undefined, isByKey: boolean): void => {
    wasLeftByKey.current ||= isByKey;
    setEditing(false);
    if (typed !== undefined) void set(typed);
  };
  return <Editor name={name} text={isUnset ? '' : text} onEnd={onEnd} />;
}

interface EditorProps {
  name: string;
  text: string;
  onEnd: (typed: string | undefined, isByKey: boolean) => void;
}

function Editor({ name, text, onEnd }: EditorProps): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (!input.current) return;
    // Set once, so that a change in the app does not undo the typing.
    input.current.value = text;
    input.current.focus();
    input.current.select();
  }, []);
  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing || (event.key !== 'Enter' && event.key !== 'Escape')) return;
    event.preventDefault();
    onEnd(event.key === 'Enter' ? input.current?.value : undefined, true);
  }
  return (
    <input
      class="ng-editor"
      ref={input}
      aria-label={`New value of ${name}`}
      spellcheck={false}
      onKeyDown={onKeyDown}
      onBlur={() => onEnd(undefined, false)}
    />
  );
}
