// A field's validators, and which of them gave each error. None is run: they are told apart by their text.

import { isDevelopment } from '../../core/boot.ts';
import { classOf, fieldsOf, nameOf, type Private } from '../../core/safe.ts';
import { describe } from '../../core/values.ts';
import { noteOf, validatorsOf } from './changes.ts';
import { errorsOf, type Field, type Form, isSignal } from './model.ts';
import { anywhere, firstOf, frameIn, kindAt, literal, ruleAt, templateAt, textOf } from './places.ts';

const BUILT_IN = /^(required|email|min|max|m(in|ax)[lL]ength|pattern)$/;
/** Of a Signal Forms error. */
const OWN_PARTS = /^(kind|field|fieldTree|formField|control)$/;

/** A control's own, and those of its directives, which it holds merged into one. */
function rulesOf(form: Form, { node }: Field) {
  const directives = form.directives.get(node) ?? [];
  const merged = directives.flatMap(({ instance }) => [
    instance._composedValidatorFn,
    instance._composedAsyncValidatorFn,
  ]);
  return [{ instance: node }, ...directives].flatMap((it) =>
    validatorsOf(it.instance)
      .filter((rule) => !merged.includes(rule) && !(rule.inputName && !rule._enabled))
      .map((rule) => ({
        name: (rule.inputName ??
          nameOf(rule.validate ? classOf(rule) : rule).replace('bound ', '')) as string,
        code: rule.validate ?? rule,
        isAsync: [it.instance._rawAsyncValidators].flat().includes(rule),
        directive: 'def' in it ? it : undefined,
      })),
  );
}

export function ruleFacts(form: Form, field: Field) {
  const { node } = field;
  if (isSignal(node)) {
    const { syncErrors, syncTreeErrors, asyncErrors } = node.logicNode.logic;
    const validators = [syncErrors, syncTreeErrors, asyncErrors].flatMap((it) => it.fns).length;
    return {
      validators,
      required: node.required?.(),
      hidden: node.hidden(),
      readonly: node.readonly(),
      disabledBy: node.disabledReasons().map((it: Private) => describe(it.message ?? 'a disabled() rule')),
    };
  }
  const [rules, now] = [rulesOf(form, field), validatorsOf(node)];
  const { ran = now, rulesAt } = noteOf(node);
  const isStale = node.enabled && (ran.length !== now.length || ran.some((it, at) => it !== now[at]));
  return {
    validators: rules.length,
    required: rules.some(({ name }) => /^required(True)?$/.test(name)) || Boolean(node.errors?.required),
    updateOn: node.updateOn,
    stale: isStale ? { $at: rulesAt } : undefined,
  };
}

async function originInControl(form: Form, field: Field, key: string) {
  const { given, awaited, rulesAt } = noteOf(field.node);
  if (given && given.errors === field.node.errors) {
    // A group's validator may mark one of its fields.
    return { origin: given.$at.includes('_runValidator') ? 'validator' : 'setErrors', $at: given.$at };
  }
  const isAwaited = awaited === field.node.errors;
  const rules = rulesOf(form, field).filter((it) => it.isAsync || !isAwaited);
  const made = `(?<=[{,]\\s*)["']?${literal(key)}["']?:`;
  const isBuiltIn = BUILT_IN.test(key);
  const rule =
    rules.find(({ name }) => isBuiltIn && name === key) ??
    rules.find(({ code }) => textOf(code).match(made)) ??
    (rules.length === 1 ? rules[0] : undefined);
  const isNamed = rule && isDevelopment() && rule.name !== '(unnamed)';
  const call = isBuiltIn
    ? `Validators\\d*\\.${key.replace('length', 'Length')}(True)?`
    : isNamed && literal(rule.name);
  return {
    origin: rule?.directive ? 'directive' : isAwaited || rule?.isAsync ? 'async validator' : 'validator',
    name: isNamed && !isBuiltIn ? rule.name : undefined,
    $at: await firstOf(
      rule && frameIn(rule.code, textOf(rule.code).search(made)),
      !isBuiltIn && anywhere(`\\{ ["']?${literal(key)}["']?:`, key),
      templateAt(rule?.directive),
      call && ruleAt(form, field, call),
      // A directive adds its rules as the template moves on, to another line.
      !rule?.directive && rulesAt,
    ),
    // A group's rule is told which fields to compare where it is attached.
    attached:
      field.isLeaf || isBuiltIn ? undefined : { $at: await ruleAt(form, field, '(asyncV|v)alidators?(?=:)') },
  };
}

async function originInField(form: Form, field: Field, error: Private) {
  const { submitState, validationState } = field.node;
  const lists = {
    submission: submitState.submissionErrors,
    'async validator': validationState.asyncErrors,
    'tree validator': validationState.syncTreeErrors,
    parsing: validationState.parseErrors,
  };
  const [origin = 'validator'] = Object.entries(lists).find(([, list]) => list?.().includes(error)) ?? [];
  const isBuiltIn = BUILT_IN.test(error.kind);
  return {
    origin,
    $at: await firstOf(
      isBuiltIn && ruleAt(form, field, error.kind),
      kindAt(form, error.kind),
      origin !== 'submission' && ruleAt(form, field, 'validate\\w*'),
    ),
  };
}

export const errorFacts = (form: Form, field: Field) =>
  Promise.all(
    errorsOf(field.node).map(async ([key, error]) => {
      const isOfSignal = isSignal(field.node);
      const details = isOfSignal
        ? Object.fromEntries(
            fieldsOf(error).filter(([name, value]) => value !== undefined && !OWN_PARTS.test(name)),
          )
        : error;
      return {
        validator: key,
        details: describe(details, { depth: 3, text: 300 }),
        ...(await (isOfSignal ? originInField(form, field, error) : originInControl(form, field, key))),
      };
    }),
  );
