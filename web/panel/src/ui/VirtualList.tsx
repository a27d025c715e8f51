import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { clamp, useSize } from './axis.tsx';

export const ROW_HEIGHT = 26;
const OVERSCAN = 8;
/** How close to an end, in rows, the user comes before more is asked for. */
const NEAR = 80;

export interface ListProps<T> {
  label: string;
  items: T[];
  keyOf: (item: T) => number;
  draw: (item: T) => ComponentChildren;
  /** A word for the row's style. */
  lookOf: (item: T) => string;
  selected: number | undefined;
  /** Whether the list sticks to its end. */
  isFollowing: boolean;
  onFollow: (isAtEnd: boolean) => void;
  onPick: (item: T, how: { compare: boolean; replace: boolean }) => void;
  /** Whether the arrow keys only move a cursor, and Enter picks. */
  picksOnEnter?: boolean;
  onNear?: (end: 'older' | 'newer') => void;
  /** Home and End. Returns whether it took the user somewhere that is not in the list. */
  onJump?: (end: 'older' | 'newer') => boolean;
  onVisible?: (items: T[]) => void;
}

/** Draws only the rows in view, and keeps them still while items come and go around them. */
export function VirtualList<T>(props: ListProps<T>): JSX.Element {
  const { items, keyOf, selected, isFollowing, onFollow, onPick } = props;
  const [id, element] = [useId(), useRef<HTMLDivElement>(null)];
  const { height } = useSize(element);
  const [, redraw] = useState({});
  const [cursor, setCursor] = useState<number>();
  const drawn = useRef({ items, top: 0, height: 0, revealed: undefined as number | undefined }).current;

  const active = (props.picksOnEnter && cursor) || selected;
  const activeIndex = active === undefined ? -1 : items.findIndex((item) => keyOf(item) === active);
  const maxTop = Math.max(0, items.length * ROW_HEIGHT - height);
  const scrollTop = element.current?.scrollTop ?? 0;
  // The scroll event comes a frame after the scroll, and a redraw in between must not undo it.
  const hasLeftEnd =
    scrollTop < drawn.top - 1 && height === drawn.height && element.current?.clientHeight === height;
  let top = scrollTop;
  if (isFollowing && !hasLeftEnd) top = maxTop;
  else if (items !== drawn.items) {
    const was = Math.floor(top / ROW_HEIGHT);
    const anchor = drawn.items[was];
    const index = anchor === undefined ? -1 : items.findIndex((item) => keyOf(item) === keyOf(anchor));
    top = index < 0 ? 0 : top + (index - was) * ROW_HEIGHT;
  }
  if (
    height > 0 &&
    activeIndex >= 0 &&
    !isFollowing &&
    (drawn.revealed !== active || height !== drawn.height)
  ) {
    const nearest = clamp(top, (activeIndex + 1) * ROW_HEIGHT - height, activeIndex * ROW_HEIGHT);
    top = Math.abs(nearest - top) > 2 * ROW_HEIGHT ? activeIndex * ROW_HEIGHT - height / 2 : nearest;
    drawn.revealed = active;
  }
  top = top === scrollTop ? top : clamp(Math.round(top), 0, maxTop);
  const [first, end] = [Math.floor(top / ROW_HEIGHT), Math.ceil((top + height) / ROW_HEIGHT)];
  const from = clamp(first - OVERSCAN, 0, items.length);

  useLayoutEffect(() => {
    if (element.current && top !== scrollTop) element.current.scrollTop = top;
    if (isFollowing && hasLeftEnd) onFollow(false);
    // The browser has the last word: it stops at the end of a list that has shrunk.
    Object.assign(drawn, { items, top: element.current?.scrollTop ?? top, height });
  });
  useLayoutEffect(() => {
    props.onVisible?.(items.slice(first, end));
    if (height === 0) return;
    if (first < (isFollowing ? 1 : NEAR)) props.onNear?.('older');
    if (end > items.length - NEAR) props.onNear?.('newer');
  }, [items, first, end]);

  function onScroll({ currentTarget: { scrollTop: now } }: { currentTarget: HTMLElement }): void {
    // A change of size moves the scroll position too.
    if (Math.abs(now - drawn.top) < 1 || element.current?.clientHeight !== drawn.height) return;
    onFollow(now >= maxTop - 2);
    redraw({});
  }

  function moveTo(index: number): void {
    const item = items[clamp(index, 0, items.length - 1)];
    if (item === undefined) return;
    onFollow(false);
    if (props.picksOnEnter) setCursor(keyOf(item));
    else onPick(item, { compare: false, replace: selected !== undefined });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const start = activeIndex >= 0 ? activeIndex : Math.min(end, items.length) - 1;
    const step = (rows: number) => (): void => moveTo(activeIndex >= 0 ? start + rows : start);
    const item = items[start];
    const action = {
      ArrowDown: step(1),
      ArrowUp: step(-1),
      j: step(1),
      k: step(-1),
      PageDown: step(end - first - 1),
      PageUp: step(first - end + 1),
      Home: () => props.onJump?.('older') || moveTo(0),
      End: () => props.onJump?.('newer') || moveTo(items.length),
      Enter: () => item && pick(item, false),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  function pick(item: T, compare: boolean): void {
    onFollow(false);
    setCursor(undefined);
    onPick(item, { compare, replace: false });
  }

  function onClick({ target, shiftKey, ctrlKey, metaKey }: MouseEvent): void {
    const item = items[Number((target as Element).closest('[role=option]')?.ariaPosInSet) - 1];
    if (item !== undefined) pick(item, shiftKey || ctrlKey || metaKey);
  }

  const shown = items.slice(from, end + OVERSCAN);
  return (
    <div
      class="list"
      role="listbox"
      tabIndex={0}
      ref={element}
      aria-label={props.label}
      aria-activedescendant={activeIndex >= from && activeIndex < end ? `${id}-${active}` : undefined}
      onScroll={onScroll}
      onWheel={({ deltaY, ctrlKey }) => deltaY < 0 && !ctrlKey && maxTop > 0 && onFollow(false)}
      onKeyDown={onKeyDown}
      onClick={onClick}
    >
      <div style={{ height: `${items.length * ROW_HEIGHT}px` }}>
        {shown.map((item, offset) => (
          <div
            key={keyOf(item)}
            id={`${id}-${keyOf(item)}`}
            class={`row ${props.lookOf(item)}`}
            style={{ top: `${(from + offset) * ROW_HEIGHT}px` }}
            role="option"
            tabIndex={-1}
            aria-selected={keyOf(item) === active}
            aria-posinset={from + offset + 1}
            aria-setsize={items.length}
            onFocus={() => element.current?.focus({ preventScroll: true })}
          >
            {props.draw(item)}
          </div>
        ))}
      </div>
    </div>
  );
}
