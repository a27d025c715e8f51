import type { PageServerLoad } from '@analogjs/router';
import { fail, json, type PageServerAction } from '@analogjs/router/server/actions';
import { readFormData } from 'h3';

export const load = async ({ params }: PageServerLoad) => ({
  name: ['Lamp', 'Chair'][Number(params?.id)],
  apiKey: '7d1e5b09c4a2f836',
});

export async function action({ event }: PageServerAction) {
  const count = (await readFormData(event)).get('count');
  return count ? json({ count }) : fail(422, { count: 'Required' });
}
