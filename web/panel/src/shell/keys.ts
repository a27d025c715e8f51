import { useWindowEvent } from '../state/load.ts';

/** Single-key shortcuts. They give way to fields, dialogs and whatever has handled the key already. */
export function useKeys(actions: Record<string, (() => unknown) | undefined>): void {
  useWindowEvent('keydown', (event) => {
    const action = actions[event.key];
    if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const owners =
      event.key === ' '
        ? 'input, textarea, select, dialog, button, summary'
        : 'input, textarea, select, dialog';
    if (event.target instanceof Element && event.target.closest(owners)) return;
    event.preventDefault();
    action();
  });
}

export const focusList = (): void => document.querySelector<HTMLElement>('.view .list')?.focus();

/** Unless something else has the focus, such as the app that the panel floats over. */
export function offerListFocus(): void {
  if (document.activeElement === document.body && (window === top || document.hasFocus())) focusList();
}
