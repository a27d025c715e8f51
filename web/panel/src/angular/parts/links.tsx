// Links to other views, and to the person's editor.

import type { ComponentChildren, JSX } from 'preact';
import { attempt } from '../../state/actions.ts';
import { ask } from '../../state/api.ts';
import { href, type Route } from '../../state/route.ts';
import { LongText } from '../../ui/Text.tsx';

/** `open_in_panel` has the same list. */
export type ViewId =
  | 'components'
  | 'signals'
  | 'injectors'
  | 'routes'
  | 'forms'
  | 'stores'
  | 'queries'
  | 'http'
  | 'ssr'
  | 'errors'
  | 'performance'
  | 'audit'
  | 'timeline'
  | 'source';

export const viewRoute = (inspect: ViewId, item?: string | number, part?: string): Route => ({
  inspect,
  part,
  item: item?.toString(),
  find: undefined,
});

export function To({ route, children }: { route: Route; children: ComponentChildren }): JSX.Element {
  return (
    <a class="ng-link" href={href(route)}>
      {children}
    </a>
  );
}

/** A `file:line`, which opens the editor. */
export function At({ at }: { at: string | null | undefined }): JSX.Element | null {
  const [, file, line] = /^([^:]+|\w:[^:]+):(\d{1,9})(?::\d+)?$/.exec(at ?? '') ?? [];
  if (!file) return at ? <code>{at}</code> : null;
  const open = async (): Promise<string> =>
    `Opened in ${await ask<string>('editor', { file, line: Number(line) })}`;
  return (
    <button
      type="button"
      class="ng-at"
      title="Open in the editor"
      onClick={() => attempt('open the editor', open)}
    >
      {at}
    </button>
  );
}

const PLACE = /(?<=^|[\s(])([\w@][^\s:]{0,300}\.(?:[cm]?[jt]sx?|html):\d+)/;
const MAX_LINKED_CHARS = 5000;

/** Text, in which each `file:line` opens the editor. */
export function Linked({ text }: { text: string }): JSX.Element {
  if (text.length > MAX_LINKED_CHARS) return <LongText text={text} limit={MAX_LINKED_CHARS} />;
  return <>{text.split(PLACE).map((part, index) => (index % 2 ? <At key={index} at={part} /> : part))}</>;
}
