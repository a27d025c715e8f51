import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../format.ts';
import { Button } from './Button.tsx';

/** The first page of a list, and a button that adds the next one while there is any. */
export function usePaged<T>(items: T[], perPage = 100): [T[], JSX.Element | false] {
  const [limit, setLimit] = useState(perPage);
  const more = items.length > limit && (
    <Button onClick={() => setLimit(limit + perPage)}>{`${count(items.length - limit)} more`}</Button>
  );
  return [items.slice(0, limit), more];
}
