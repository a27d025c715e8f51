// `@defer` and `@for` blocks.

import { inZone } from '../core/boot.ts';
import { question } from '../core/questions.ts';
import { has, numbering, type Private, within } from '../core/safe.ts';
import { briefOf, elementOf, FIRST_CONTAINED_VIEW, type Instance, instances, TVIEW } from '../core/views.ts';

const MAX_ROWS = 50;
const LOAD_LIMIT_MS = 5000;
const STATES = ['placeholder', 'loading', 'complete', 'error'];
/** Where a defer block's state has the id that the server gave it. */
const SERVER_ID = 6;
const blockId = numbering('b');

interface Block {
  /** A defer block's state, or a for block's metadata. */
  details: Private;
  /** What the template says of a defer block. */
  declared: Private;
  container: Private;
  owner: Instance | undefined;
}

function blocks(kind: 'defer' | 'for'): Block[] {
  const found: Block[] = [];
  instances((view, owner) => {
    const { data, bindingStartIndex } = view[TVIEW];
    for (let at = FIRST_CONTAINED_VIEW; at < bindingStartIndex; at++) {
      const [declared, details] = [data[at], view[at]];
      if (kind === 'defer' && has(declared, 'primaryTmplIndex') && details) {
        found.push({ details, declared, container: view[at - 1], owner });
      } else if (kind === 'for' && !declared && has(details, 'trackByFn', 'hasEmptyBlock')) {
        found.push({ details, declared, container: view[at + 1], owner });
      }
    }
  });
  return found;
}

function paged<T>(all: Block[], offset: number, row: (block: Block) => T) {
  const end = offset + MAX_ROWS;
  return {
    total: all.length,
    blocks: all.slice(offset, end).map(row),
    nextOffset: end < all.length ? end : undefined,
  };
}

const stateOf = ({ details }: Block): string => STATES[details[1]] ?? 'not rendered';

const deferRow = (block: Block) => ({
  id: blockId(block.details),
  owner: block.owner && briefOf(block.owner),
  state: stateOf(block),
  triggers: block.declared.debug?.triggers
    ? [...block.declared.debug.triggers]
    : 'unknown: needs a development build of Angular 19.1 or later',
  subBlocks: ['placeholder', 'loading', 'error'].filter(
    (name) => block.declared[`${name}TmplIndex`] !== null,
  ),
  hydratesIncrementally: block.declared.hydrateTriggers ? true : undefined,
});

/** Those that the server rendered, and that still wait for a hydrate trigger. */
export const dehydratedBlocks = () =>
  blocks('defer')
    .filter((block) => block.details[SERVER_ID] && stateOf(block) === 'not rendered')
    .map(deferRow);

question('deferBlocks', ({ offset = 0 }) => paged(blocks('defer'), offset, deferRow));

/** By its code: names are gone in production. */
function trackOf(trackBy: () => unknown): string {
  const [, parameters = '', result] =
    /\(([^)]*)\)\s*(?:=>|\{\s*return)\s*([^;}]*)/.exec(String(trackBy)) ?? [];
  return ['index', 'item'][parameters.split(/\s*,\s*/).indexOf(result?.trim() ?? '?')] ?? 'expression';
}

question('forBlocks', ({ offset = 0 }) =>
  paged(blocks('for'), offset, ({ details, container, owner }) => {
    const items = container.length - FIRST_CONTAINED_VIEW;
    const empty = details.hasEmptyBlock ? (items ? 'hidden' : 'shown') : undefined;
    return {
      id: blockId(details),
      owner: owner && briefOf(owner),
      items,
      track: trackOf(details.trackByFn),
      empty,
    };
  }),
);

// Angular gives a page no way to load a block, so this does what its triggers wait for.
question('loadDeferBlock', async ({ block: id }) => {
  const all = blocks('defer');
  const block = all.find((it) => blockId(it.details) === id);
  if (!block) throw new Error(`$noBlock\t${id}`);
  const isLoaded = () => block.details[1] >= 2;
  if (isLoaded()) throw new Error(`$loadedAlready\t${stateOf(block)}`);
  const view = block.container[FIRST_CONTAINED_VIEW];
  const first = view?.[TVIEW].firstChild;
  const placeholder = first && elementOf(view[first.index]);
  if (placeholder instanceof Element) {
    placeholder.scrollIntoView({ block: 'nearest' });
    inZone(() => {
      for (const type of ['mouseenter', 'keydown']) placeholder.dispatchEvent(new Event(type));
    });
  }
  if (await within(LOAD_LIMIT_MS, isLoaded)) return deferRow(block);
  throw new Error(`$stillDeferred\t${stateOf(block)}\t${deferRow(block).triggers}`);
});
