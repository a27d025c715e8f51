import { signal } from '@preact/signals';
import type { JSX } from 'preact';
import { about } from '../state/connection.ts';
import { Dialog } from '../ui/Dialog.tsx';

export const isHelpOpen = signal(false);

const KEYS = [
  ['/', 'Filter'],
  ['1 2 3 4 5 6', 'Switch view'],
  ['↑ ↓', 'Move through the list, or a JSON tree'],
  ['Home End', 'The first entry, the latest'],
  ['[ ]', "The drawer's tabs"],
  ['d', 'Compare with another call (or Shift-click it)'],
  ['c p', 'In a JSON tree: copy the value, the path'],
  ['Space ← →', 'Timeline: play or pause, step'],
  ['+ − ← → 0', 'Waterfall: zoom, pan, fit'],
  ['← →', 'Angular: fold or unfold a component; move in a graph'],
  ['Esc', 'Stop a search, close the drawer'],
] as const;

export function Help(): JSX.Element {
  const [rule, ...terms] = about.value?.filterHelp.split('\n') ?? [];
  return (
    <Dialog title="Filters and keys" onClose={() => (isHelpOpen.value = false)}>
      <p class="muted">{rule} Here, every kind of entry shows unless one is named.</p>
      <dl class="pairs">
        {terms.map((line) => {
          const words = line.trim().split(/\s{2,}/);
          return [
            <dt key="term">
              <code>{words.slice(0, -1).join(' ')}</code>
            </dt>,
            <dd key="meaning">{words.at(-1)?.replace('; without it, calls alone', '')}</dd>,
          ];
        })}
      </dl>
      <dl class="pairs">
        {KEYS.map(([keys, does]) => [
          <dt key="keys">
            {keys.split(' ').map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </dt>,
          <dd key="does">{does}</dd>,
        ])}
      </dl>
    </Dialog>
  );
}
