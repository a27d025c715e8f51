import type { JSX } from 'preact';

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
    <select
      class="select"
      aria-label={label}
      data-set={value !== ''}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value || undefined)}
    >
      {all.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}
