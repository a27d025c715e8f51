import { serverFn } from '@analogjs/router/server';

export const getHours = serverFn(async () => '9 to 5');
export const countVisit = serverFn(async () => 1);

/** Angular hands no private answer to the browser, which therefore asks again. */
export const load = async ({ res }: { res: { setHeader(name: string, value: string): void } }) => {
  res.setHeader('cache-control', 'private');
  return { visitor: 'guest' };
};
