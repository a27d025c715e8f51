// The page's own rules for the host lose only to `!important` ones from inside it.
export const STYLE = `
:host { all: initial !important; }
:host::before, :host::after { content: none !important; }
@media print { :host { display: none !important; } }
[hidden] { display: none !important; }
section, .restore {
  position: fixed; z-index: 2147483647; right: 16px; bottom: 16px; box-sizing: border-box; direction: ltr;
  color-scheme: light dark; font: 500 12px/1 Inter, system-ui, sans-serif;
  color: light-dark(#1b2029, #e4e7ed); background: light-dark(#f7f8fa, #1a1d23);
  border: 1px solid light-dark(#c3c9d4, #454c5a); box-shadow: 0 6px 24px light-dark(#1b202933, #0009);
}
section {
  display: flex; flex-direction: column; overflow: hidden; border-radius: 10px;
  width: var(--width); min-width: 280px; max-width: calc(100vw - 32px);
  height: var(--height); min-height: 160px; max-height: calc(100vh - 32px);
}
header { display: flex; align-items: center; gap: 2px; padding: 3px 4px; user-select: none; }
header p { flex: 1; margin: 0 6px; color: light-dark(#bd2130, #ff8f96); }
header :is(button, a) {
  display: grid; place-items: center; width: 24px; height: 24px; padding: 0;
  border: 0; border-radius: 5px; color: inherit; background: none;
}
header :is(button, a):hover { background: light-dark(#e1e4ea, #2b303a); }
button { cursor: pointer; }
.resize { cursor: nwse-resize; touch-action: none; }
svg { width: 16px; height: 16px; fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linecap: round; stroke-linejoin: round; }
iframe { flex: 1; min-height: 0; width: 100%; border: 0; border-top: 1px solid light-dark(#e1e4ea, #2b303a); }
.restore { display: grid; place-items: center; width: 40px; height: 40px; padding: 0; border-radius: 50%; }
.restore svg { width: 20px; height: 20px; fill: #4f74f0; stroke: none; }
`;
