import { defineEventHandler, getCookie, readBody } from 'h3';

export default defineEventHandler(async (event) => ({
  customer: getCookie(event, 'name') ?? 'guest',
  ordered: event.method === 'POST' ? await readBody(event) : null,
  accessToken: 'f3a9c1d27b6e4085',
}));
