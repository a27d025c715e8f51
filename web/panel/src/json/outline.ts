// Which parts of a JSON value are on show.

import type { JsonNode } from './lazy.ts';

const PAGE = 100;
const OPEN_LINES = 120;

export interface Line {
  node: JsonNode;
  depth: number;
  /** Set on a line that stands for the children of `node` that are left out at one end. */
  gap?: { side: 'before' | 'after'; count: number };
}

export class Outline {
  readonly #root: JsonNode;
  /** Each open node, with the range of its children that shows. */
  readonly #open = new Map<JsonNode, [number, number]>();

  /** Opens breadth first, as much as reads at a glance. */
  constructor(root: JsonNode) {
    this.#root = root;
    const queue = [root];
    let lines = 0;
    for (const node of queue) {
      const isWrapper = node === root || node.parent === root;
      if (!node.isQuickToOpen || !node.container) continue;
      const children = node.children.slice(0, PAGE);
      if (!isWrapper && (lines + children.length > OPEN_LINES || node.key === '_meta')) continue;
      lines += children.length;
      this.#open.set(node, [0, PAGE]);
      queue.push(...children);
    }
  }

  isOpen(node: JsonNode): boolean {
    return this.#open.has(node);
  }

  toggle({ node, gap }: Line): void {
    const range = this.#open.get(node);
    if (gap?.side === 'before' && range) range[0] = Math.max(0, range[0] - PAGE);
    else if (gap && range) range[1] += PAGE;
    else if (!this.#open.delete(node) && node.container) this.#open.set(node, [0, PAGE]);
  }

  reveal(node: JsonNode): void {
    for (let child = node; child.parent; child = child.parent) {
      const index = child.parent.children.indexOf(child);
      const [from, to] = this.#open.get(child.parent) ?? [0, PAGE];
      const start = index - (index % PAGE);
      this.#open.set(child.parent, index >= from && index < to ? [from, to] : [start, start + PAGE]);
    }
  }

  lines(): Line[] {
    const lines: Line[] = [];
    const addChildren = (node: JsonNode, depth: number): void => {
      const range = this.#open.get(node);
      if (!range) return;
      const [from, to] = range;
      if (from > 0) lines.push({ node, depth, gap: { side: 'before', count: from } });
      for (const child of node.children.slice(from, to)) {
        lines.push({ node: child, depth });
        addChildren(child, depth + 1);
      }
      const count = node.children.length - to;
      if (count > 0) lines.push({ node, depth, gap: { side: 'after', count } });
    };
    addChildren(this.#root, 0);
    return lines.length > 0 ? lines : [{ node: this.#root, depth: 0 }];
  }
}
