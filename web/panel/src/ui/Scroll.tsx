import type { ComponentChildren, JSX } from 'preact';

export function Scroll({ look = '', children }: { look?: string; children: ComponentChildren }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls by keyboard only what has the focus
    <div class={`scroll ${look}`} tabIndex={0}>
      {children}
    </div>
  );
}
