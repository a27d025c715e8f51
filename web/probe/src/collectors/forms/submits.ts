// Records submits with their outcomes, and clicks on a form's buttons.

import { type Entry, lastPosition } from '../../core/log.ts';
import { later, type Private, quietly, spy } from '../../core/safe.ts';
import { errorsAfter, type Fault } from '../errors/watch.ts';
import { add, type Change, compare } from './changes.ts';
import { handlerOf, selectorFor } from './inputs.ts';
import { type Form, failing, fieldsIn, isSignal } from './model.ts';
import { formHooks, historyOf, isNew, knownForms } from './watch.ts';

/** For a handler's error to be reported, and for the app to move the focus. */
const AFTERMATH_MS = 60;

const BUTTON = 'button, [role=button], [role=radio], [role=switch], input[type=submit]';
/** What a custom element puts into a form and clicks, to submit or reset it. No person sees it. */
const STAND_IN = 'button:empty:not([class], [aria-label], [title])';

const scopeOf = (form: Form): Element | undefined => form.element ?? form.host?.element;
const failingPaths = (form: Form): string[] =>
  failing(fieldsIn(form))
    .slice(0, 20)
    .map(({ path }) => path);

function begin(root: object): Entry<Change> {
  const history = historyOf(root);
  if (!history.submit?.isOpen)
    history.submit = add(history, { type: 'submit', origin: window.event ? 'user' : 'code', isOpen: true });
  return history.submit;
}

function end(root: Private, submit: Entry<Change>): void {
  const position = lastPosition();
  // This timer runs before any that the handler sets. What those throw is not the handler's.
  let endedAt = position;
  later(() => {
    endedAt = lastPosition();
  });
  // A rejection is reported in a later task: that of an action, or of an async handler that had not yet waited.
  const isOwn = (it: Entry<Fault>) =>
    it.position <= endedAt ||
    (it.source === 'promise' && (isSignal(root) || /\.emit .*\.onSubmit /s.test(it.stack)));
  const close = () => {
    if (submit.outcome === 'running' || !submit.isOpen) return;
    const [error] = errorsAfter(position, isOwn) ?? [];
    Object.assign(submit, { isOpen: undefined, error }, error && { outcome: 'threw' });
    const form = knownForms().find((it) => it.root === root);
    if (!form) return;
    const faulty = failing(fieldsIn(form));
    if (submit.outcome === 'ran' && faulty.some(({ node }) => node.submitState?.submissionErrors().length))
      submit.outcome = 'rejected';
    if (isSignal(root) || submit.outcome === 'rejected') submit.failing = failingPaths(form);
    const focused = document.activeElement;
    submit.focusMoved =
      focused?.matches('[role=alert], [tabindex="-1"]') ||
      faulty.some(({ bindings }) => bindings.some(({ element }) => element.contains(focused)));
  };
  later(() => quietly(close), AFTERMATH_MS);
}

function submitted(element: unknown, outcome?: string): void {
  for (const form of knownForms().filter((it) => element && scopeOf(it) === element)) {
    // The handler may reset the form. A Signal Form cannot be read on the app's stack.
    const isReadable = !isSignal(form.root);
    if (isReadable) compare(form, historyOf(form.root));
    const submit = begin(form.root);
    submit.input = { selector: selectorFor(element as Element) };
    submit.outcome ??= outcome ?? (!form.host ? 'dispatched' : handlerOf(form) ? 'ran' : 'ignored');
    if (isReadable) submit.failing = failingPaths(form);
    end(form.root, submit);
  }
}

/** Buttons add rows and make up custom controls, so a replay needs their clicks. */
function clicked(path: Private[]): void {
  const button = path.find((it) => it.matches?.(BUTTON));
  const form = button && !button.matches(STAND_IN) && knownForms().find((it) => path.includes(scopeOf(it)));
  if (!form) return;
  // The blur that it caused comes before it.
  if (!isSignal(form.root)) compare(form, historyOf(form.root));
  add(historyOf(form.root), { type: 'click', origin: 'user', input: { selector: selectorFor(button) } });
}

formHooks.push(({ root, host }) => {
  // By now the values that wait for a submit are in.
  if (isNew(host?.instance.ngSubmit)) spy(host?.instance.ngSubmit, 'emit', () => submitted(host?.element));
  if (!isSignal(root) || !isNew(root)) return;
  // `submit()` sets this if it runs the action, and clears it in any case.
  spy(root.submitState.selfSubmitting, 'set', ([isRunning]) => {
    const submit = begin(root);
    submit.outcome = isRunning ? 'running' : submit.outcome === 'running' ? 'ran' : 'blocked';
    if (!isRunning) end(root, submit);
  });
});

quietly(() => {
  const on = (type: string, handle: (path: Private[]) => unknown) =>
    addEventListener(type, (event) => void quietly(() => handle(event.composedPath())), true);
  on('submit', ([form]) => submitted(form));
  on('invalid', ([{ form }]) => form.noValidate || submitted(form, 'blocked'));
  on('click', clicked);
});
