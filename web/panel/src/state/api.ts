import { signal } from '@preact/signals';

/** Storage is scoped to the origin, port included. A cookie would reach every server on localhost. */
const CREDENTIAL = 'oriel.credential';

export const access = signal<'unknown' | 'granted' | 'missing' | 'expired'>('unknown');

/** The server understood and said no, so asking again will not help. */
export class Refusal extends Error {}

export async function post(route: string, body: object, signal?: AbortSignal): Promise<Response> {
  const credential = localStorage.getItem(CREDENTIAL);
  const isFile = body instanceof Blob;
  const response = await fetch(`api/panel/${route}`, {
    method: 'POST',
    headers: {
      'content-type': isFile ? 'application/octet-stream' : 'application/json',
      ...(credential && { authorization: `Bearer ${credential}` }),
    },
    body: isFile ? body : JSON.stringify(body),
    signal,
  });
  if (response.ok) return response;
  if (response.status === 401 && access.peek() !== 'expired') access.value = 'missing';
  const { error } = await response.json().catch(() => ({}));
  // Any other answer is a TLS front's, while Oriel is down.
  throw error ? new Refusal(error) : new Error(`the server answered ${response.status}`);
}

export async function ask<T>(route: string, body: object = {}, signal?: AbortSignal): Promise<T> {
  return (await post(route, body, signal)).json();
}

export async function signIn(link: string): Promise<void> {
  const { credential } = await ask<{ credential: string }>('sign-in', { link });
  localStorage.setItem(CREDENTIAL, credential);
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
