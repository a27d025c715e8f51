// What a cycle changed, found by comparing each checked view's bindings with a copy from its last check.

import { own, type Private, quietly } from '../../core/safe.ts';
import { unwrap } from '../../core/values.ts';
import { type Instance, instances, isView, TVIEW } from '../../core/views.ts';
import { isData, isSameList, shapeOf } from './shapes.ts';

export type InputFault = 'mutated' | 'mutatedUnseen' | 'recreated';

let bindings = new WeakMap<object, unknown[]>();
let inputs = new WeakMap<object, Record<string, { value: unknown; shape: unknown[] }>>();

/** A new object that equals the old one changes nothing that a user sees. */
const isEqual = (a: unknown, b: unknown): boolean =>
  Object.is(a, b) || (isData(a) && !isView(a) && isSameList(shapeOf(a), shapeOf(b)));

/**
 * Returns the checked components, each with whether it changed. Without `checked` it only takes the first copies.
 */
export function compare(
  checked?: Set<object>,
  onInput?: (it: Instance, name: string, fault: InputFault) => void,
): Map<Instance, boolean> {
  if (!checked) [bindings, inputs] = [new WeakMap(), new WeakMap()];
  const wasChecked = (it?: Instance): it is Instance => Boolean(it && (!checked || checked.has(it.instance)));
  const current = new Map<Instance, unknown[]>();
  const all = quietly(() =>
    instances((view, owner) => {
      if (!wasChecked(owner)) return;
      const slots = current.get(owner) ?? [];
      current.set(owner, slots);
      // The view itself counts, since a row may be added, moved or removed with no binding changed.
      slots.push(view);
      for (let at = view[TVIEW].bindingStartIndex; at < view.length; at++) slots.push(view[at]);
    }),
  );
  const changed = new Map<Instance, boolean>();
  for (const [it, slots] of current) {
    changed.set(it, !isSameList(slots, bindings.get(it.instance) ?? [], isEqual));
    bindings.set(it.instance, slots);
  }
  const shapes = new Map<unknown, unknown[]>();
  for (const it of all ?? []) {
    if (!it.view || !wasChecked(it.parent)) continue;
    for (const name in it.def.inputs) {
      const port: Private = it.def.inputs[name];
      const value = unwrap(own(it.instance, Array.isArray(port) ? port[0] : port));
      const known = inputs.get(it.instance) ?? {};
      const old = known[name];
      if (!old && !isData(value)) continue;
      const shape = shapes.get(value) ?? shapeOf(value);
      shapes.set(value, shape);
      known[name] = { value, shape };
      inputs.set(it.instance, known);
      if (!old || !isData(value)) continue;
      const isAsBefore = isSameList(shape, old.shape);
      if (value !== old.value && isAsBefore) onInput?.(it, name, 'recreated');
      if (value === old.value && !isAsBefore)
        onInput?.(it, name, changed.has(it) ? 'mutated' : 'mutatedUnseen');
    }
  }
  return changed;
}
