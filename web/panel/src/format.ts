import type { Path, Row } from './types.ts';

const whole = new Intl.NumberFormat('en');

export const count = (value: number): string => whole.format(value);
export const counted = (value: number, noun: string, plural = `${noun}s`): string =>
  `${count(value)} ${value === 1 ? noun : plural}`;
export const percent = (share: number): string => `${(share * 100).toFixed(3)}%`;

/** `Date.parse` drops the microseconds, which order quick calls. */
export const millis = (time: string): number => Date.parse(time) + Number(time.slice(23, 26)) / 1000;

export function duration(ms: number): string {
  if (ms < 9.95) return `${ms.toFixed(1)} ms`;
  if (ms < 999.5) return `${ms.toFixed(0)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(ms < 9995 ? 2 : 1)} s`;
  return ms < 3_597_000 ? `${(ms / 6e4).toFixed(1)} min` : `${(ms / 36e5).toFixed(1)} h`;
}

export function size(bytes: number): string {
  const step = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** step).toFixed(1))} ${['B', 'KiB', 'MiB', 'GiB'][step]}`;
}

export function tokens(value: number): string {
  if (value < 1000) return `~${value}`;
  return value < 999_950 ? `~${(value / 1000).toFixed(1)}k` : `~${(value / 1e6).toFixed(1)}M`;
}

export const clock = (ms: number): string => new Date(ms).toTimeString().slice(0, 8);
export const exactClock = (ms: number): string =>
  `${clock(ms)}.${String(Math.floor(ms % 1000)).padStart(3, '0')}`;

/** The time, with the day unless it is today. */
export const when = (ms: number): string =>
  new Date(ms).toDateString() === new Date().toDateString()
    ? clock(ms)
    : `${new Date(ms).toDateString().slice(4, 10)}, ${clock(ms)}`;

export const nameOf = (row: Row): string =>
  row.tool ?? row.method?.replace(/^notifications\//, '') ?? (row.kind === 'stray' ? 'output' : row.kind);

export function jsonPath(path: Path): string {
  const step = (key: string | number): string =>
    typeof key === 'string' && /^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return `$${path.map(step).join('')}`;
}

/** One value in the filter language. */
export const quoted = (text: string): string =>
  /^[\w./-]+$/.test(text) ? text : `"${text.replace(/["\\]/g, '\\$&')}"`;

export const shellWord = (text: string): string =>
  /^[\w./:=@%+,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
