import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { focusList } from '../../shell/keys.ts';
import { go, route } from '../../state/route.ts';
import { Button } from '../../ui/Button.tsx';
import { Icon, type IconName } from '../../ui/Icon.tsx';
import { act, isOn } from '../tools.ts';

export function Find({ label }: { label: string }): JSX.Element {
  function onKeyDown(event: KeyboardEvent): void {
    if (!['Enter', 'ArrowDown', 'Escape'].includes(event.key)) return;
    if (event.key === 'Escape') go({ find: undefined }, 'replace');
    event.preventDefault();
    focusList();
  }
  return (
    <label class="field">
      <Icon name="search" />
      <input
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        value={route.value.find ?? ''}
        onInput={(event) => go({ find: event.currentTarget.value }, 'replace')}
        onKeyDown={onKeyDown}
      />
      <kbd>/</kbd>
    </label>
  );
}

interface InputProps {
  name: string;
  label: string;
  value?: string;
  isRequired?: boolean;
  /** The most that it takes, which makes it a field for a whole number. */
  max?: number;
}

export function Input({ name, label, value, isRequired, max }: InputProps): JSX.Element {
  const common = { name, 'aria-label': label, placeholder: label, defaultValue: value, required: isRequired };
  return (
    <span class={max ? 'field ng-short' : 'field'}>
      {max ? (
        <input {...common} type="number" min={0} max={max} />
      ) : (
        <input {...common} spellcheck={false} autocomplete="off" />
      )}
    </span>
  );
}

interface AskProps {
  button: string;
  /** Gets the fields that are not empty. */
  onAsk: (fields: Record<string, string | undefined>) => unknown;
  children: ComponentChildren;
}

/** A line of fields with one button. */
export function Ask({ button, onAsk, children }: AskProps): JSX.Element {
  const [isBusy, setBusy] = useState(false);
  async function onSubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (isBusy) return;
    const filled = [...new FormData(event.target as HTMLFormElement)].filter(([, value]) => value !== '');
    setBusy(true);
    await onAsk(Object.fromEntries(filled.map(([name, value]) => [name, String(value)])));
    setBusy(false);
  }
  return (
    <form class="ng-ask" onSubmit={onSubmit}>
      {children}
      <button type="submit" class="button outlined" aria-disabled={isBusy}>
        <span>{button}</span>
      </button>
    </form>
  );
}

interface ActionProps {
  tool: string;
  args: object;
  /** What to tell the person afterwards. */
  done: string;
  icon?: IconName;
  look?: string;
  children: string;
}

export const OFF = 'Switched off by the config, or by --read-only';

/** A button that runs a tool, if the config lets it. */
export function Action({ tool, args, done, icon, look = 'outlined', children }: ActionProps): JSX.Element {
  return (
    <Button
      icon={icon}
      look={look}
      disabled={!isOn(tool)}
      label={isOn(tool) ? undefined : OFF}
      onClick={() => act(children.toLowerCase(), done, tool, args)}
    >
      {children}
    </Button>
  );
}

export function jsonOrText(text: string | undefined): unknown {
  try {
    return text && JSON.parse(text);
  } catch {
    return text;
  }
}
