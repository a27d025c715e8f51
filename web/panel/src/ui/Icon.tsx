import type { JSX } from 'preact';

const PATHS = {
  chevron: 'M6 4l4 4-4 4',
  up: 'M4 10l4-4 4 4',
  down: 'M4 6l4 4 4-4',
  close: 'M4 4l8 8M12 4l-8 8',
  search: 'M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5L14 14',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1',
  path: 'M3.5 2.5v5h4M7.5 5.5v7h5M10.5 10.5l2 2-2 2',
  pin: 'M5.5 2h5M6.5 2v4.5L4 9.5h8L9.5 6.5V2M8 9.5V14',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.7 9h6.6l.7-9',
  export: 'M8 2.5v8M5 7.5l3 3 3-3M3 13.5h10',
  import: 'M8 10.5v-8M5 5.5l3-3 3 3M3 13.5h10',
  sidebar: 'M2 3h12v10H2zM6 3v10',
  help: 'M8 1.75a6.25 6.25 0 100 12.5 6.25 6.25 0 000-12.5zM6.2 6.4a1.8 1.8 0 112.6 1.6c-.5.3-.8.6-.8 1.2M8 11.2v.1',
  light:
    'M8 5.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5zM8 1.5V3M8 13v1.5M1.5 8H3M13 8h1.5M3.4 3.4l1 1M11.6 11.6l1 1M3.4 12.6l1-1M11.6 4.4l1-1',
  dark: 'M13.5 9.5A5.8 5.8 0 016.5 2.5a5.8 5.8 0 107 7z',
  system: 'M2 3h12v8H2zM6 13.5h4M8 11v2.5',
  play: 'M5 3l8 5-8 5z',
  pause: 'M5.5 3v10M10.5 3v10',
  rewind: 'M3.5 3.5v9M12.5 3.5L6 8l6.5 4.5z',
  back: 'M10 4L6 8l4 4',
  plus: 'M8 3.5v9M3.5 8h9',
  minus: 'M3.5 8h9',
  compare: 'M3 5.5h10M10.5 3L13 5.5 10.5 8M13 10.5H3M5.5 8L3 10.5 5.5 13',
  eye: 'M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM8 6.3a1.7 1.7 0 100 3.4 1.7 1.7 0 000-3.4z',
  toServer: 'M3 8h10M9.5 4.5L13 8l-3.5 3.5',
  toClient: 'M13 8H3M6.5 4.5L3 8l3.5 3.5',
  log: 'M3 4.5L6.5 8 3 11.5M8.5 11.5H13',
  pick: 'M13.5 6.5v-4h-11v11h4M8 8l6 2.2-2.7 1.1-1.1 2.7z',
  record: 'M8 4a4 4 0 100 8 4 4 0 000-8z',
  again: 'M13 8a5 5 0 11-1.7-3.75M11.8 1.8v2.8H9',
  latest: 'M8 3v10M4.5 9.5L8 13l3.5-3.5',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
