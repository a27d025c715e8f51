import type { JSX } from 'preact';
import { Icon } from './Icon.tsx';

interface Props {
  label: string;
  value: string | undefined;
  /** Each value with its text. The empty value stands for no choice. */
  options: [string, string][];
  onChange: (value: string | undefined) => void;
}

export function Select({ label, value = '', options, onChange }: Props): JSX.Element {
  const all = options.some(([known]) => known === value) ? options : [...options, [value, value]];
  return (
    <span class="select" data-set={value !== ''}>
      <select
        aria-label={label}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value || undefined)}
      >
        {all.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
      <Icon name="down" />
    </span>
  );
}
