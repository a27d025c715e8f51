// Text from traffic. It is only ever put in text nodes.

import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { count } from '../format.ts';
import { copy } from '../state/actions.ts';
import { Button } from './Button.tsx';

export const MASK = '[redacted]';
/** What a click on a masked value does. */
export const Unmask = createContext<(() => void) | undefined>(undefined);

const MORE_CHARS = 50_000;

export function Marked({ text, pattern }: { text: string; pattern?: RegExp }): JSX.Element {
  if (!pattern) return <>{text}</>;
  const parts = text.split(new RegExp(`(${pattern.source})`, 'i'));
  return <>{parts.map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}</>;
}

function Maskable({ text, pattern }: { text: string; pattern?: RegExp }): JSX.Element {
  const unmask = useContext(Unmask);
  const parts = unmask ? text.split(MASK) : [text];
  return (
    <>
      {parts.map((part, index) => [
        index > 0 && (
          <button
            key={-index}
            type="button"
            class="masked"
            title="Unmask this call's secrets"
            onClick={unmask}
          >
            {MASK}
          </button>
        ),
        <Marked key={index} text={part} pattern={pattern} />,
      ])}
    </>
  );
}

/** Shows the start, or the part around the first match, and more on request. */
export function LongText(props: { text: string; pattern?: RegExp; limit?: number }): JSX.Element {
  const { text, pattern, limit = 20_000 } = props;
  const [more, setMore] = useState(0);
  const found = pattern ? text.search(pattern) : -1;
  const from = found > limit - 100 ? found - 100 : 0;
  const to = from + limit + more;
  return (
    <>
      {from > 0 && <span class="muted">{`(${count(from)} characters)…`}</span>}
      <Maskable text={text.slice(from, to)} pattern={pattern} />
      {to < text.length && (
        <button type="button" class="link more" onClick={() => setMore(more + MORE_CHARS)}>
          {`${count(text.length - to)} more characters`}
        </button>
      )}
    </>
  );
}

export function Snippet({ text }: { text: string }): JSX.Element {
  return (
    <div class="snippet">
      <code>{text}</code>
      <Button icon="copy" label="Copy" onClick={() => copy('the line', text)} />
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }): JSX.Element {
  return <div class="empty">{children}</div>;
}
