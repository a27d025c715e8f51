// Notes of where code is, which can be taken on the app's stack.

export const textOfCode = (code: unknown): string | undefined =>
  typeof code === 'function' ? Function.prototype.toString.call(code) : undefined;

// Angular's own frames would use up V8's ten before any of the app's.
Object.assign(Error, { stackTraceLimit: 40 });

export const stackHere = (): string => new Error().stack ?? '';
