// Forms: reactive, template-driven and Signal Forms.

import { firstOf, track } from '../core/log.ts';
import { beforeQuestions, conditions, question, sections } from '../core/questions.ts';
import { isObject, type Private, quietly } from '../core/safe.ts';
import { isSecretField, noteSecret } from '../core/secrets.ts';
import { describe } from '../core/values.ts';
import { findElement, type Instance, idOf, labelOf, placeOf } from '../core/views.ts';
import { catchUp } from './forms/watch.ts';
import './forms/actions.ts';
import { changes, noteOf, shownValue, takeMarker } from './forms/changes.ts';
import { bindingFacts, submitFacts } from './forms/elements.ts';
import { brokenDirectives, formsNamed, isMeant, oneForm } from './forms/find.ts';
import { selectorFor } from './forms/inputs.ts';
import {
  errorsOf,
  type Field,
  type Form,
  failing,
  fieldAt,
  fieldsIn,
  inputsIn,
  isBelow,
  isBinding,
  isEmpty,
  isSignal,
  isUncommitted,
  read,
  statusOf,
} from './forms/model.ts';
import { fieldAtSource, formAt, templateAt } from './forms/places.ts';
import { errorFacts, ruleFacts } from './forms/rules.ts';
import { currentForms, historyOf, knownForms } from './forms/watch.ts';

/** How much is wanted of each field. */
interface Wanted {
  path?: string;
  /** Only those with errors, or pending. */
  faulty?: boolean;
  elements?: boolean;
  /** Values that are not cut. */
  whole?: boolean;
  offset?: number;
  limit?: number;
}

function summaryOf(form: Form, fields = fieldsIn(form)) {
  const { id, kind, root, owner } = form;
  return {
    id,
    kind,
    status: statusOf(root),
    touched: read(root, 'touched'),
    dirty: read(root, 'dirty'),
    fieldCount: fields.filter((it) => it.isLeaf).length,
    errorCount: fields.flatMap(({ node }) => errorsOf(node)).length,
    component: `${labelOf(owner)} ${idOf(owner.instance)}`,
    ...placeOf(owner),
  };
}

function digestOf(form: Form, limit: number) {
  const fields = fieldsIn(form);
  const rows = failing(fields)
    .slice(0, limit)
    .map(({ path, node }) => ({ path, validators: errorsOf(node).map(([key]) => key) }));
  const pending = fields.filter(isWaiting).map(({ path }) => path);
  return {
    ...summaryOf(form, fields),
    failing: rows,
    pending: pending.length ? pending.slice(0, limit) : undefined,
  };
}

/** A group is pending as long as any of its fields is. */
const isWaiting = ({ node, isLeaf }: Field): boolean =>
  isSignal(node)
    ? node.validationState.asyncErrors().includes('pending')
    : node.pending && (isLeaf || Boolean(node._hasOwnPendingAsyncValidator));

async function factsOf(form: Form, field: Field, { elements, whole, limit }: Wanted, secrets: Field[]) {
  const { node, path, isLeaf, isSecret, bindings } = field;
  const value = read(node, 'value');
  let outer: Field | undefined = field;
  while (outer && !outer.bindings.length) outer = outer.parent;
  const [rules, errors] = [ruleFacts(form, field), await errorFacts(form, field)];
  const isOfNote = limit === 1 || errors.length || isWaiting(field) || ('stale' in rules && rules.stale);
  return {
    path,
    type: isLeaf ? 'control' : Array.isArray(value) ? 'array' : 'group',
    status: statusOf(node),
    touched: read(node, 'touched'),
    dirty: read(node, 'dirty'),
    value: isLeaf ? shownValue(field, value, whole) : undefined,
    secret: isSecret,
    holdsSecret: !isLeaf && secrets.some((it) => isBelow(it.path, path)),
    empty: isEmpty(value),
    bound: Boolean(outer),
    uncommitted: isUncommitted(node),
    pendingMs: isWaiting(field) ? Date.now() - (noteOf(node).pendingSince ?? Date.now()) : undefined,
    ...rules,
    errors,
    bindings: await Promise.all((elements ? bindings : []).map((it) => bindingFacts(form, field, it))),
    $at: isOfNote ? await fieldAtSource(form, field) : undefined,
  };
}

/** A control that has been taken out of a form still has its parent, and may still have its element. */
function detachedIn({ root, directives }: Form, fields: Field[]): Instance[] {
  const nodes = new Set(fields.map(({ node }) => node));
  return [...directives].flatMap(([node, all]) =>
    isSignal(root) || nodes.has(node) ? [] : all.filter(isBinding),
  );
}

async function detailOf(form: Form, wanted: Wanted) {
  const { faulty, offset = 0, limit = 0 } = wanted;
  const top = fieldAt(form, wanted.path).path;
  const all = fieldsIn(form);
  const kept = all.filter(
    (it) => isBelow(it.path, top) && (!faulty || errorsOf(it.node).length || isWaiting(it)),
  );
  const secrets = all.filter((it) => it.isSecret);
  const { since, url } = historyOf(form.root);
  return {
    ...summaryOf(form, all),
    $at: await formAt(form),
    since,
    url,
    submit: wanted.elements ? await submitFacts(form) : undefined,
    detached: await Promise.all(
      (wanted.elements ? detachedIn(form, all) : []).slice(0, limit).map(async (it) => ({
        selector: quietly(() => selectorFor(it.element)),
        $at: await templateAt(it),
      })),
    ),
    submits: changes.entries.filter((it) => it.since === since && it.type === 'submit').slice(-5),
    fields: await Promise.all(
      kept.slice(offset, offset + limit).map((it) => factsOf(form, it, wanted, secrets)),
    ),
    more: Math.max(0, kept.length - offset - limit),
  };
}

/** The form and the path of the field that an element shows, or is a part of. */
function bySelector(forms: Form[], selector: string): [Form, string] {
  const target = findElement(selector);
  for (let at: Element | null = target; at; at = at.parentElement) {
    for (const form of forms) {
      const fields = fieldsIn(form);
      const isHere = (it: Instance) => it.element === at;
      const field = fields.find(({ bindings }) => bindings.some(isHere));
      if (field) return [form, field.path];
      if (detachedIn(form, fields).some(isHere)) throw new Error(`$detached\t${selector}\t${form.id}`);
    }
  }
  throw new Error(`$unbound\t${selector}`);
}

question('forms', async ({ form: name, selector, one, maxForms = 50, ...wanted }) => {
  const all = currentForms();
  let forms = formsNamed(all, name);
  if (selector) {
    const [form, path] = bySelector(forms, selector);
    [forms, wanted.path] = [[form], path];
  } else if (wanted.path && forms.length > 1) {
    const holding = forms.filter((it) => quietly(() => fieldAt(it, wanted.path)));
    if (holding.length) forms = holding;
  }
  if (one) forms = [oneForm(forms)];
  const total = forms.length;
  if (wanted.faulty && total > 1) forms = forms.filter(({ root }) => /invalid|pending/.test(statusOf(root)));
  return {
    total,
    forms: await Promise.all(forms.slice(0, maxForms).map((it) => detailOf(it, wanted))),
    moreForms: Math.max(0, forms.length - maxForms),
    marker: takeMarker(),
  };
});

question('brokenFormDirectives', () =>
  Promise.all(
    brokenDirectives()
      .slice(0, 100)
      .map(async (it) => ({
        name: describe(it.instance.name),
        component: labelOf(it.parent ?? it),
        $at: await templateAt(it),
      })),
  ),
);

question('formChanges', ({ form: name }) => {
  const forms = currentForms();
  // A form that has left the page still has its history.
  const ids = [...forms.map(({ id }) => id), ...changes.entries.map(({ form }) => form)];
  const isWanted = (id: string) => (ids.includes(name) ? id === name : isMeant(id, name));
  if (!ids.some(isWanted)) formsNamed(forms, name);
  return {
    events: changes.entries.filter(({ form }) => isWanted(form)),
    dropped: changes.dropped,
    oldest: changes.entries[0]?.marker,
    loadedAt: Math.floor(performance.timeOrigin) * 1000,
    marker: takeMarker(),
  };
});

sections.set('forms', (limit) => {
  const forms = currentForms();
  return { total: forms.length, forms: forms.slice(0, limit).map((it) => digestOf(it, limit)) };
});

conditions.set('form', ({ form: name, until = 'settled', after }: Private) => {
  const forms = quietly(() => formsNamed(currentForms(), name)) ?? [];
  // A submit often takes its form off the page.
  const isEnded = (it: Private) =>
    it.type === 'submit' && !it.isOpen && it.position > after && isMeant(it.form, name);
  const submit = until === 'submitted' && changes.entries.findLast(isEnded);
  if (submit)
    return { holds: true, state: { form: submit.form, outcome: submit.outcome, failing: submit.failing } };
  const holdsFor = (form: Form): boolean => {
    const { root } = form;
    if (until === 'valid') return read(root, 'valid');
    const isBusy =
      until === 'settled' &&
      (historyOf(root).submit?.isOpen ||
        (isSignal(root) && fieldsIn(form).some(({ node }) => isUncommitted(node))));
    return until !== 'submitted' && !isBusy && !fieldsIn(form).some(isWaiting);
  };
  const state = forms.length
    ? forms.slice(0, 10).map((it) => digestOf(it, 10))
    : 'no such form is on the page';
  return { holds: forms.length > 0 && forms.every(holdsFor), state };
});

beforeQuestions.push(catchUp);

// A secret that no input shows may recur in any answer too.
beforeQuestions.push(() => {
  for (const { node, isSecret, bindings } of knownForms().flatMap(fieldsIn)) {
    const isTyped = bindings.some(({ element }) => inputsIn(element).some(isSecretField));
    const value = isSecret && !isTyped && read(node, 'value');
    if (value && !isObject(value) && `${value}`.length > 3 && value !== true) noteSecret(`${value}`);
  }
});

track('form', changes, (change) => {
  const { form, type, path, to, outcome } = change;
  const words = { value: `${path || 'value'} changed`, submit: `submit ${outcome}`, status: !path && to }[
    type
  ];
  const failed = outcome === 'threw' || outcome === 'rejected' || undefined;
  return words ? { what: `${form}: ${words}`, id: form, failed, time: firstOf(change).time } : undefined;
});
