// Blanks the values of secret inputs and credential headers, wherever they recur. Oriel masks the rest.

import { hostOf, listen } from './dom.ts';
import { readingsOf, spansOf } from './escapes.ts';
import { type Private, quietly, replace, wellFormed } from './safe.ts';
import { settings } from './settings.ts';

export const MASK = '[redacted]';
const MAX_KEPT = 200;
/** A shorter secret is blanked only where it is a whole value: it would turn up inside any word. */
const MIN_SEARCHED = 4;
/** The digit in one box of a code is no secret by itself. */
const MIN_TYPED = 3;
const SECRET_AUTOCOMPLETE = /password|one-time-code|cc-(number|csc|exp)/;
const SECRET_NAME =
  /(^| )(pass(word|wd|phrase|code)?|pwd|secret|token|t?otp|pin|cv[vc]|ssn|iban|(api|private|access|secret) ?key|card ?number)( confirm(ation)?| repeat| ?\d)?( control| ctrl)?$/;
export const PRIVATE_AREA = '[data-private], [data-oriel=mask], .sentry-mask, .rr-mask';
const NOT_TYPED = /^(button|checkbox|file|image|radio|range|reset|submit)$/;

export type Field = HTMLInputElement | HTMLTextAreaElement;

/** Each value, and whether it is searched for inside text. */
const secrets = new Map<string, boolean>();
/** A field stays secret when "show password" changes its type. */
const lastValues = new WeakMap<object, string>();
let searched: string[] | undefined;

export function noteSecret(value: string, isSearched = value.length >= MIN_SEARCHED): void {
  if (!value || secrets.get(value) === isSearched) return;
  secrets.delete(value);
  secrets.set(value, isSearched);
  if (secrets.size > MAX_KEPT) secrets.delete(secrets.keys().next().value ?? '');
  searched = undefined;
}

const wordsOf = (name: string): string => name.replace(/([a-z])(?=[A-Z])|[-_.]/g, '$1 ').toLowerCase();

/** Whether its last words are one of the project's own secret names. */
export const isAddedName = (name: string): boolean =>
  settings.secretNames?.length > 0 &&
  wordsOf(name)
    .split(' ')
    .some((_, at, words) => settings.secretNames.includes(words.slice(at).join('')));

export const isSecretName = (name: string): boolean => SECRET_NAME.test(wordsOf(name)) || isAddedName(name);

/** For a value whose name no answer shows. A short one may be an ordinary word too. */
export function noteNamed(name: string, value: unknown): void {
  if (typeof value === 'string' && value.length >= MIN_SEARCHED && isSecretName(name))
    noteSecret(value, value.length >= 8);
}

/** By the names of the function's parameters. */
export function noteArguments(method: () => unknown, args: unknown[]): void {
  const names = /^[^(=]*\(([^)]*)|\w+/.exec(Function.prototype.toString.call(method));
  (names?.[1] ?? names?.[0])
    ?.split(',')
    .forEach((name, at) => void noteNamed(/\w*/.exec(name.trim())?.[0] ?? '', args[at]));
}

/** An input in a shadow root is named and typed by the custom element around it. */
const isMarkedSecret = (element?: Element): boolean =>
  element !== undefined &&
  (['type', 'autocomplete'].some((name) => SECRET_AUTOCOMPLETE.test(element.getAttribute(name) ?? '')) ||
    ['name', 'id', 'formcontrolname'].some((name) => isSecretName(element.getAttribute(name) ?? '')) ||
    element.closest(PRIVATE_AREA) !== null ||
    isMarkedSecret(hostOf(element)));

export const isTyped = (element: Element): element is Field =>
  (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) &&
  !NOT_TYPED.test(element.type);

export const isSecretField = (element: Element): element is Field =>
  isTyped(element) && (element.type === 'password' || lastValues.has(element) || isMarkedSecret(element));

/** `field` is an input, or the form's field to which several give a value. */
export function noteField(field: Private, value: string = field.value): void {
  const last = lastValues.get(field) ?? '';
  // Each keystroke leaves a beginning of the secret, which ordinary words may share.
  if (secrets.has(last) && last.length < 8 && value !== last && value.startsWith(last))
    noteSecret(last, false);
  lastValues.set(field, value);
  if (value.length >= MIN_TYPED) noteSecret(value);
}

/** A list of a secret's characters, as a mask or the boxes of a code keep it. */
export function spellsSecret(items: unknown[]): boolean {
  const text = items.every((it) => typeof it !== 'object' && `${it}`.length < 2) ? items.join('') : '';
  return blank(text) !== text;
}

let shadowRoots: WeakRef<ShadowRoot>[] = [];

// Finding them by a walk would take each question longer than its answer does, and miss the closed ones.
quietly(() => {
  const apply = (real: Private, self: unknown, args: unknown[]) => {
    const root = Reflect.apply(real, self, args) as ShadowRoot;
    // The list must not grow while no question comes.
    if (shadowRoots.push(new WeakRef(root)) % 1000 === 0) searchedRoots();
    return root;
  };
  replace(Element.prototype, 'attachShadow', new Proxy(Element.prototype.attachShadow, { apply }));
});

/** The document, and the shadow roots that scripts have made. */
export function searchedRoots(): (Document | ShadowRoot)[] {
  shadowRoots = shadowRoots.filter((it) => it.deref());
  return [document, ...shadowRoots.flatMap((it) => it.deref() ?? [])];
}

export function noteSecretFields(): void {
  for (const root of searchedRoots())
    for (const it of root.querySelectorAll('input, textarea')) if (isSecretField(it)) noteField(it);
}

export function blank(text: string): string {
  if (!secrets.size) return text;
  if (secrets.has(text)) return MASK;
  searched ??= [...secrets]
    .flatMap(([value, isSearched]) => (isSearched ? [value, wellFormed(value)] : []))
    .flatMap((value) => readingsOf(value))
    .filter((it, at, all) => it.length >= MIN_SEARCHED && it !== all[at - 1]);
  let [safe, done] = ['', 0];
  for (const [start, end] of spansOf(searched, text).sort((a, b) => a[0] - b[0])) {
    if (start >= done) safe += text.slice(done, start) + MASK;
    done = Math.max(done, end);
  }
  return safe + text.slice(done);
}

const blankText = (_key: string, value: unknown): unknown =>
  typeof value === 'string' ? blank(value) : value;

/** A replacer makes it several times slower. */
export const blankedJson = (value: unknown): string =>
  JSON.stringify(value, secrets.size ? blankText : undefined);

// A field may be gone by the time Oriel asks, while its value lives on in the app.
listen(
  'input',
  (event) =>
    quietly(() => {
      const target = event.composedPath()[0] as Element;
      if (isSecretField(target)) noteField(target);
    }),
  true,
);
