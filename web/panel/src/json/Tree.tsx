import type { JSX } from 'preact';
import { useId, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { count, counted, jsonPath, size } from '../format.ts';
import { copy } from '../state/actions.ts';
import type { Change } from '../types.ts';
import { Button } from '../ui/Button.tsx';
import { Icon } from '../ui/Icon.tsx';
import { LongText, Marked } from '../ui/Text.tsx';
import type { JsonNode } from './lazy.ts';
import { type Line, Outline } from './outline.ts';

interface Props {
  title: string;
  note?: string;
  root: JsonNode;
  pattern?: RegExp;
  /** A node to bring into view, if it is in this tree. */
  match?: JsonNode;
  changes?: Map<JsonNode, Change['kind']>;
}

const CLOSED_CHARS = 120;
const rootOf = (node: JsonNode): JsonNode => (node.parent ? rootOf(node.parent) : node);

export function Tree({ title, note, root, pattern, match, changes }: Props): JSX.Element {
  const outline = useMemo(() => new Outline(root), [root]);
  const [cursor, setCursor] = useState<Pick<Line, 'node' | 'gap'>>();
  const [id, element] = [useId(), useRef<HTMLDivElement>(null)];

  useMemo(() => {
    for (const node of changes?.keys() ?? []) outline.reveal(node);
  }, [outline, changes]);
  useLayoutEffect(() => {
    if (!match || rootOf(match) !== root) return;
    outline.reveal(match);
    setCursor({ node: match });
  }, [match]);
  useLayoutEffect(() => {
    element.current?.querySelector('[aria-selected=true]')?.scrollIntoView({ block: 'nearest' });
  }, [cursor]);

  const lines = outline.lines();
  const index = lines.findIndex(({ node, gap }) => node === cursor?.node && gap?.side === cursor.gap?.side);
  const current = lines[index];
  const target = current?.node ?? root;
  const copyValue = (): Promise<void> => copy('the value', target.text);
  const copyPath = (): Promise<void> => copy('the path', jsonPath(target.path));

  function toggle(line: Line): void {
    outline.toggle(line);
    const position = lines.indexOf(line);
    setCursor({ ...(line.gap ? (outline.lines()[position] ?? line) : line) });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return;
    const moveTo = (to: number): void => setCursor(lines[Math.max(0, Math.min(lines.length - 1, to))]);
    const isOpen = current && !current.gap && outline.isOpen(current.node);
    const parent = lines.findLastIndex((line, at) => at < index && line.depth < (current?.depth ?? 0));
    const action = {
      ArrowDown: () => moveTo(index + 1),
      ArrowUp: () => moveTo(index - 1),
      Home: () => moveTo(0),
      End: () => moveTo(lines.length),
      ArrowRight: () => (current && !isOpen ? toggle(current) : moveTo(index + 1)),
      ArrowLeft: () => (isOpen ? toggle(current) : moveTo(parent < 0 ? index : parent)),
      Enter: () => current && toggle(current),
      c: copyValue,
      p: copyPath,
    }[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    void action();
  }

  function onClick({ target }: MouseEvent): void {
    if (!(target instanceof Element) || target.closest('button')) return;
    const line = lines[Number(target.closest<HTMLElement>('[data-line]')?.dataset.line)];
    if (line && getSelection()?.isCollapsed) toggle(line);
  }

  return (
    <section class="side" aria-label={title}>
      <header class="side-head">
        <h3>{title}</h3>
        <span class="muted nowrap">{note}</span>
        <code class="side-path">{current && jsonPath(target.path)}</code>
        {current && <Button icon="path" label="Copy the path (p)" onClick={copyPath} />}
        <Button icon="copy" label={current ? 'Copy the value (c)' : 'Copy all'} onClick={copyValue} />
      </header>
      <div
        class="tree"
        role="tree"
        tabIndex={0}
        ref={element}
        aria-label={title}
        aria-activedescendant={current && `${id}-${index}`}
        onKeyDown={onKeyDown}
        onClick={onClick}
      >
        {lines.map(({ node, depth, gap }, at) => (
          <div
            key={at}
            id={`${id}-${at}`}
            class="tree-line"
            role="treeitem"
            tabIndex={-1}
            aria-level={depth + 1}
            aria-selected={at === index}
            aria-expanded={!gap && isBranch(node) ? outline.isOpen(node) : undefined}
            data-line={at}
            data-change={gap ? undefined : changes?.get(node)}
            style={{ '--depth': depth }}
            onFocus={() => element.current?.focus({ preventScroll: true })}
          >
            {gap ? (
              <span class="link">{`${count(gap.count)} ${gap.side === 'after' ? 'more' : 'before'}…`}</span>
            ) : (
              <Member node={node} isOpen={outline.isOpen(node)} pattern={pattern} />
            )}
          </div>
        ))}
      </div>
    </section>
  );
}

const isBranch = (node: JsonNode): boolean => node.container.length > 2;

function Member({
  node,
  isOpen,
  pattern,
}: {
  node: JsonNode;
  isOpen: boolean;
  pattern?: RegExp;
}): JSX.Element {
  const { key, container, type } = node;
  const isArray = container.startsWith('[');
  return (
    <>
      {isBranch(node) && <Icon name="chevron" />}
      {key !== undefined && (
        <span class={typeof key === 'number' ? 'json-index' : 'json-key'}>
          <Marked text={String(key).slice(0, 500)} pattern={typeof key === 'string' ? pattern : undefined} />
          {': '}
        </span>
      )}
      {container && type === 'string' && <span class="tag">JSON in text</span>}
      {!container && (
        <span class={`json-${type}`}>
          <LongText text={node.text} pattern={pattern} limit={600} />
        </span>
      )}
      {container && isOpen && (
        <span class="muted">
          {isArray ? `[${counted(node.children.length, 'item')}]` : isBranch(node) || '{}'}
        </span>
      )}
      {container && !isOpen && (
        <span class="json-closed">
          {container.length > 10_000 && <span class="tag">{size(container.length)}</span>}
          {container.slice(0, CLOSED_CHARS)}
          {container.length > CLOSED_CHARS && '…'}
        </span>
      )}
    </>
  );
}
