// The SDK catches what a handler such as `ontoolresult` throws, and gives it to `onerror`, which few panels
// set. The only trace is the Error that it makes for that purpose.

import type { View } from '../../../locator/src/dom/tree.ts';

const SWALLOWED = 'Uncaught error in notification handler: ';

export function watchSwallowedErrors(view: View, report: (text: string) => void): void {
  const original = view.Error;
  const made = (error: Error, above: (...args: never[]) => Error): Error => {
    // The trap's own frame is none of the view's business.
    original.captureStackTrace(error, above);
    if (error.message.startsWith(SWALLOWED)) {
      const stack = (error.cause as Error | null | undefined)?.stack;
      report(stack ? SWALLOWED + stack : error.message);
    }
    return error;
  };
  const apply = (_: ErrorConstructor, __: unknown, args: unknown[]): Error =>
    made(Reflect.construct(original, args), apply);
  const construct = (_: ErrorConstructor, args: unknown[], kind: unknown): Error =>
    kind === watched
      ? made(Reflect.construct(original, args), construct)
      : Reflect.construct(original, args, kind as ErrorConstructor);
  const watched: ErrorConstructor = new Proxy(original, { apply, construct });
  view.Error = original.prototype.constructor = watched;
}
