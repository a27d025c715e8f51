// Floats the panel over a mounted app's page. It knows the panel's address and nothing else: the frame signs in by
// itself, and no message crosses. It writes no markup and no inline style, so that a strict policy lets it run.

import { later, nativeFetch, quietly } from '../../probe/src/core/safe.ts';
import { STYLE } from './style.ts';

const STORED_KEY = 'oriel.overlay';
const RETRY_MS = 2000;
const KEY_STEP = 40;
const ICONS = {
  resize: 'M3 9V3h6M3 3l7 7',
  reconnect: 'M13 8a5 5 0 1 1-1.7-3.8M12 1.8v3H9',
  tab: 'M7 3H3v10h10V9M10 3h3v3M13 3L8 8',
  minimize: 'M3 12h10',
  restore: 'M5.8 1.5h4.4v13H5.8zM1 4l3.6-2.2v12.4L1 12zM15 4l-3.6-2.2v12.4L15 12z',
};

const addresses = new URL('addresses', (document.currentScript as HTMLScriptElement).src);
// Taken before zone.js replaces it.
const cancel = clearTimeout.bind(window);
const state = { isMinimized: false, width: 760, height: 400 };
quietly(() => Object.assign(state, JSON.parse(localStorage.getItem(STORED_KEY) ?? '{}')));

function control<Tag extends 'a' | 'button'>(tag: Tag, name: keyof typeof ICONS, label: string) {
  const draw = (part: string) => document.createElementNS('http://www.w3.org/2000/svg', part);
  const element = Object.assign(document.createElement(tag), {
    className: name,
    title: label,
    ariaLabel: label,
  });
  const icon = element.appendChild(draw('svg'));
  icon.setAttribute('viewBox', '0 0 16 16');
  icon.appendChild(draw('path')).setAttribute('d', ICONS[name]);
  return element;
}

const host = document.createElement('oriel-overlay');
const box = Object.assign(document.createElement('section'), { ariaLabel: 'Oriel' });
const status = Object.assign(document.createElement('p'), { role: 'status' });
const resize = control('button', 'resize', 'Resize Oriel');
const reconnect = control('button', 'reconnect', 'Reconnect Oriel');
const tab = Object.assign(control('a', 'tab', 'Open Oriel in a tab'), { target: '_blank', rel: 'noopener' });
const minimize = control('button', 'minimize', 'Minimize Oriel');
const restore = control('button', 'restore', 'Restore Oriel');
let frame: HTMLIFrameElement | undefined;
let retry: number | undefined;

/** With `force`, the frame is loaded again even if the panel has not moved. */
async function connect({ force = false } = {}): Promise<void> {
  cancel(retry);
  if (state.isMinimized) return;
  try {
    const panel = new URL((await (await nativeFetch(addresses)).json()).panel);
    // Under the page's own name the frame is of the same site, and so shares the storage of the panel's tabs.
    if (['localhost', '127.0.0.1'].includes(location.hostname)) panel.hostname = location.hostname;
    status.textContent = '';
    if (!force && frame?.src === panel.href) return;
    tab.href = panel.href;
    // A new element, as a new `src` would add to the page's history.
    frame?.remove();
    frame = document.createElement('iframe');
    box.append(Object.assign(frame, { title: 'Oriel', allow: 'clipboard-write', src: panel.href }));
  } catch {
    retry = later(() => connect({ force }), RETRY_MS);
    status.textContent = 'Waiting for the dev server…';
  }
}

function show(): void {
  box.hidden = state.isMinimized;
  restore.hidden = !state.isMinimized;
  box.style.setProperty('--width', `${state.width}px`);
  box.style.setProperty('--height', `${state.height}px`);
}

function change(changes: Partial<typeof state>): void {
  Object.assign(state, changes);
  quietly(() => localStorage.setItem(STORED_KEY, JSON.stringify(state)));
  show();
}

const grow = (left: number, up: number): void =>
  change({ width: box.offsetWidth + left, height: box.offsetHeight + up });

minimize.onclick = () => {
  change({ isMinimized: true });
  restore.focus();
};
restore.onclick = () => {
  change({ isMinimized: false });
  minimize.focus();
  void connect();
};
reconnect.onclick = () => connect({ force: true });
resize.onpointerdown = ({ pointerId }) => resize.setPointerCapture(pointerId);
resize.onpointermove = ({ pointerId, clientX, clientY }) => {
  const { left, top, width, height } = resize.getBoundingClientRect();
  if (resize.hasPointerCapture(pointerId)) grow(left + width / 2 - clientX, top + height / 2 - clientY);
};
resize.onkeydown = (event) => {
  const step = (more: string, less: string) =>
    event.key === more ? KEY_STEP : event.key === less ? -KEY_STEP : 0;
  if (!event.key.startsWith('Arrow')) return;
  event.preventDefault();
  grow(step('ArrowLeft', 'ArrowRight'), step('ArrowUp', 'ArrowDown'));
};

addEventListener('DOMContentLoaded', () => {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  const root = Object.assign(host.attachShadow({ mode: 'open' }), { adoptedStyleSheets: [sheet] });
  box.appendChild(document.createElement('header')).append(resize, status, reconnect, tab, minimize);
  root.append(box, restore);
  show();
  // Beside the body, which an app may replace or hydrate.
  document.documentElement.append(host);
  void connect();
  addEventListener('focus', () => connect());
});
