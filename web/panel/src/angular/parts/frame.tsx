// What every view is laid out with.

import type { ComponentChildren, ComponentType, JSX } from 'preact';
import { count } from '../../format.ts';
import type { Loaded } from '../../state/load.ts';
import { go, href, route } from '../../state/route.ts';
import { Button } from '../../ui/Button.tsx';
import { Scroll } from '../../ui/Scroll.tsx';
import { Empty } from '../../ui/Text.tsx';
import { At, Linked } from './links.tsx';

export type Part = [id: string | undefined, title: string, Body: ComponentType];

export function Head({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <header class="ng-head">
      <h2>{title}</h2>
      {children}
    </header>
  );
}

/** A view with tabs. Its children go at the end of its head. */
export function Parts(props: {
  title: string;
  parts: [Part, ...Part[]];
  children?: ComponentChildren;
}): JSX.Element {
  const { title, parts, children } = props;
  const [shown, , Body] = parts.find(([id]) => id === route.value.part) ?? parts[0];
  return (
    <>
      <Head title={title}>
        <nav class="tabs" aria-label={`Parts of ${title}`}>
          {parts.map(([part, name]) => (
            <a
              key={name}
              href={href({ part, item: undefined, find: undefined })}
              aria-current={part === shown && 'page'}
            >
              {name}
            </a>
          ))}
        </nav>
        <span class="actions">{children}</span>
      </Head>
      <Body key={shown} />
    </>
  );
}

/** What an answer says that it does not know. */
interface Caveats {
  note?: string;
  notes?: string[];
  dropped?: number | Record<string, number>;
}

/** Draws an answer once it has come, under its caveats; or why there is none. */
export function Answer<T>(props: { of: Loaded<T>; children: (value: T) => ComponentChildren }): JSX.Element {
  const { value, error } = props.of;
  if (error) return <Empty>{<p class="ng-refusal">{error}</p>}</Empty>;
  if (!value) {
    return (
      <div class="empty ng-loading" aria-busy="true">
        Loading…
      </div>
    );
  }
  const { note, notes = [], dropped = 0 } = value as Caveats;
  const lost =
    typeof dropped === 'number' ? dropped : Object.values(dropped).reduce((sum, it) => sum + it, 0);
  const caveats = [note, ...notes, lost > 0 && `${count(lost)} older entries are no longer kept.`].filter(
    Boolean,
  );
  return (
    <>
      {caveats.length > 0 && <p class="note">{caveats.join(' ')}</p>}
      {props.children(value)}
    </>
  );
}

interface DetailProps {
  title: string;
  at?: string | null;
  actions?: ComponentChildren;
  onClose?: () => void;
  children: ComponentChildren;
}

export function Detail({ title, at, actions, onClose, children }: DetailProps): JSX.Element {
  return (
    <section class="ng-detail" aria-label="Details">
      <header class="drawer-head">
        <h3 class="clip">{title}</h3>
        <At at={at} />
        <span class="actions">
          <Button icon="close" label="Close (Esc)" onClick={onClose ?? (() => go({ item: undefined }))} />
        </span>
      </header>
      {actions && <div class="ng-tools">{actions}</div>}
      <Scroll look="ng-sheet">{children}</Scroll>
    </section>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="ng-section">
      <h4>{title}</h4>
      {children}
    </section>
  );
}

const TONES = {
  ok: 'valid succeeded success allowed resolved match provides good hydrated done',
  error: 'invalid error failed rejected refused threw no-match poor mismatched aborted',
  timeout: 'warning warn redirected no-data stale needs-improvement',
  pending: 'pending fetching',
};

export function Status({ is, tone }: { is: string | number | undefined; tone?: string }): JSX.Element | null {
  const word = /^[23]\d\d$/.test(String(is))
    ? 'success'
    : /^[45]\d\d$/.test(String(is))
      ? 'error'
      : String(is);
  const usual = Object.entries(TONES).find(([, words]) => words.split(' ').includes(word))?.[0];
  return is === undefined ? null : (
    <span class="badge" data-status={tone ?? usual}>
      {is}
    </span>
  );
}

export interface Finding {
  rule: string;
  severity: string;
  message: string;
  fix?: string;
  at?: string;
}

export function Findings<T extends Finding>(props: {
  all: T[];
  more?: (it: T) => ComponentChildren;
}): JSX.Element {
  if (props.all.length === 0) return <p class="muted">Nothing was found.</p>;
  return (
    <ul class="ng-findings">
      {props.all.map((it, index) => (
        <li key={index}>
          <Status is={it.severity} />
          <div>
            <p>
              <Linked text={it.message} />
            </p>
            {it.fix && <p class="muted">{it.fix}</p>}
            <p class="ng-line">
              <span class="tag">{it.rule}</span>
              <At at={it.at} />
              {props.more?.(it)}
            </p>
          </div>
        </li>
      ))}
    </ul>
  );
}

export function Lint({ of }: { of: Loaded<{ findings: Finding[] }> }): JSX.Element {
  return (
    <Answer of={of}>
      {({ findings }) => (
        <Scroll look="ng-sheet">
          <Findings all={findings} />
        </Scroll>
      )}
    </Answer>
  );
}
