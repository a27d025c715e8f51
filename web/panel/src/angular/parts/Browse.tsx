// A table that draws only the rows in view, with the chosen one's details beside it.

import { type ComponentChildren, Fragment, type JSX } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { count } from '../../format.ts';
import { offerListFocus } from '../../shell/keys.ts';
import { go, route } from '../../state/route.ts';
import { Empty } from '../../ui/Text.tsx';
import { VirtualList } from '../../ui/VirtualList.tsx';
import { Find } from './fields.tsx';
import { Detail } from './frame.tsx';

/** `look` is a class: its width, and whether it gives way when there is little room. */
export type Column<T> = [title: string, look: string, cell: (row: T) => ComponentChildren];

interface TableProps<T> {
  label: string;
  rows: T[];
  idOf: (row: T) => string | number;
  columns: Column<T>[];
  empty: string;
  hasFailed?: (row: T) => boolean;
  selected?: string;
  /** Whether it shows its end, until the person scrolls or picks. */
  follows?: boolean;
}

export function Table<T>(props: TableProps<T>): JSX.Element {
  const { label, rows, idOf, columns, empty, hasFailed, selected = route.value.item } = props;
  const numbers = useNumbers(rows, idOf);
  const [isAtEnd, setAtEnd] = useState(true);
  const [first] = rows;
  const chosen = numbers.get(selected ?? '');
  const pick = (row: T, isStep: boolean): void =>
    go({ item: String(idOf(row)) }, isStep ? 'replace' : 'push');
  useEffect(() => {
    offerListFocus();
  }, [first === undefined]);
  if (first === undefined) return <Empty>{empty}</Empty>;
  // The list on its own starts from its end, as a log does.
  const startAtTop = (event: KeyboardEvent): void => {
    if (event.key !== 'ArrowDown' || chosen !== undefined || props.follows) return;
    event.preventDefault();
    event.stopPropagation();
    pick(first, false);
  };
  return (
    <div class="view" onKeyDownCapture={startAtTop}>
      <div class="row heads" aria-hidden="true">
        {columns.map(([title, look]) => (
          <span key={title} class={look}>
            {title}
          </span>
        ))}
      </div>
      <VirtualList
        label={label}
        items={rows}
        keyOf={(row) => numbers.get(String(idOf(row))) ?? 0}
        selected={chosen}
        lookOf={(row) => (hasFailed?.(row) ? 'has-failed' : '')}
        draw={(row) =>
          columns.map(([title, look, cell]) => (
            <span key={title} class={look}>
              {cell(row)}
            </span>
          ))
        }
        isFollowing={Boolean(props.follows) && isAtEnd && chosen === undefined}
        onFollow={setAtEnd}
        onPick={(row, { replace }) => pick(row, replace)}
      />
    </div>
  );
}

/** The list's keys are numbers, and each id keeps its own while its row stays. */
function useNumbers<T>(rows: T[], idOf: (row: T) => string | number): Map<string, number> {
  const kept = useRef({ numbers: new Map<string, number>(), last: 0 }).current;
  return useMemo(() => {
    const ids = rows.map((row) => String(idOf(row)));
    kept.numbers = new Map(ids.map((id) => [id, kept.numbers.get(id) ?? ++kept.last]));
    return kept.numbers;
  }, [rows]);
}

interface BrowseProps<T> extends TableProps<T> {
  /** How many there are, if the answer has only some. */
  total?: number;
  tools?: ComponentChildren;
  detail: (row: T) => ComponentChildren;
  /** The details of an item that is no row. */
  unlisted?: (item: string) => ComponentChildren;
  /** What is beside the table while no row is chosen. */
  otherwise?: ComponentChildren;
}

const gone = (item: string): JSX.Element => (
  <Detail title={item}>
    <p class="muted">This is not in the list, or no longer.</p>
  </Detail>
);

const textOf = (value: unknown): string =>
  value && typeof value === 'object' ? Object.values(value).map(textOf).join(' ') : String(value ?? '');

export function Browse<T>({
  total,
  tools,
  detail,
  otherwise,
  unlisted = gone,
  ...table
}: BrowseProps<T>): JSX.Element {
  const { rows, idOf, label } = table;
  const { item, find = '' } = route.value;
  const found = useMemo(
    () => (find ? rows.filter((row) => textOf(row).toLowerCase().includes(find.toLowerCase())) : rows),
    [rows, find],
  );
  const chosen = rows.find((row) => String(idOf(row)) === item);
  const all = Math.max(total ?? 0, rows.length);
  return (
    <>
      <div class="ng-tools">
        <Find label={`Find in ${label.toLowerCase()}`} />
        <output class="muted nowrap">
          {found.length < all ? `${count(found.length)} of ${count(all)}` : count(all)}
        </output>
        {tools}
      </div>
      <div class="ng-split">
        <div class="ng-main">
          <Table {...table} rows={found} empty={rows.length ? 'Nothing matches.' : table.empty} />
        </div>
        <Fragment key={item}>{chosen ? detail(chosen) : item ? unlisted(item) : otherwise}</Fragment>
      </div>
    </>
  );
}

/** Gives each row its position as an id, for answers whose rows have none. */
export const numbered = <T,>(rows: T[]): (T & { n: number })[] =>
  rows.map((row, at) => ({ ...row, n: at + 1 }));

/** The file's own name, for a column. */
export const fileOf = (at: string | null | undefined): string | undefined => at?.split('/').at(-1);
