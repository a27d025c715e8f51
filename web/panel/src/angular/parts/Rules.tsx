import type { JSX } from 'preact';
import { Button } from '../../ui/Button.tsx';
import { Scroll } from '../../ui/Scroll.tsx';
import { Empty } from '../../ui/Text.tsx';
import { act, isOn } from '../tools.ts';

export interface Rule {
  id: string;
  pattern: string;
  effect: string;
  enabled?: boolean;
}

interface Props {
  all: Rule[];
  /** Takes an id and `enabled`. Without it, a rule has no switch. */
  setTool?: string;
  removeTool: string;
  empty: string;
}

/** HTTP rules, or SSR overrides. */
export function Rules({ all, setTool, removeTool, empty }: Props): JSX.Element {
  if (all.length === 0) return <Empty>{empty}</Empty>;
  return (
    <Scroll look="ng-sheet">
      <ul class="ng-rules" aria-label="Rules">
        {all.map(({ id, pattern, effect, enabled = true }) => (
          <li key={id}>
            {setTool && (
              <input
                type="checkbox"
                aria-label={`Apply ${id}`}
                checked={enabled}
                disabled={!isOn(setTool)}
                onChange={() =>
                  act('switch the rule', `${id} is ${enabled ? 'off' : 'on'}`, setTool, {
                    id,
                    enabled: !enabled,
                  })
                }
              />
            )}
            <span class="muted">{id}</span>
            <code class="clip">{pattern}</code>
            <span class="clip spacer">{effect}</span>
            <Button
              icon="trash"
              label={`Remove ${id}`}
              disabled={!isOn(removeTool)}
              onClick={() => act('remove it', `Removed ${id}`, removeTool, { id })}
            />
          </li>
        ))}
      </ul>
    </Scroll>
  );
}
