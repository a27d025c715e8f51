import type { ComponentChildren, JSX } from 'preact';
import { Icon, type IconName } from './Icon.tsx';

interface Props {
  icon?: IconName;
  /** The tooltip, and the name of a button that has no text. */
  label?: string;
  pressed?: boolean;
  disabled?: boolean;
  look?: string;
  onClick: () => unknown;
  children?: ComponentChildren;
}

export function Button({ icon, label, pressed, disabled, look = '', onClick, children }: Props): JSX.Element {
  return (
    <button
      type="button"
      class={`button ${look}`}
      title={label}
      aria-label={children ? undefined : label}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={onClick}
    >
      {icon && <Icon name={icon} />}
      {children && <span>{children}</span>}
    </button>
  );
}
