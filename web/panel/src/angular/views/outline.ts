// The component tree, from the outline that `list_components` gives.

export interface Listed {
  total: number;
  /** Rows of libraries' components and of directives. */
  leftOut?: number;
  kinds: { name: string; at?: string }[];
  outline: string[];
}

export interface Node {
  id: string;
  depth: number;
  /** Of the class. A directive's host has none, nor has anything in a production build. */
  name?: string;
  tag: string;
  /** Its directives, route and hydration. */
  rest: string;
  at?: string;
  parent?: Node;
  /** How many nodes are under it. */
  below: number;
}

const LINE = /^( *)(?:(\S+) )?<([^>]*)> (c\d+) ?(.*)$/s;

export function nodesOf({ kinds, outline }: Listed): Node[] {
  const places = new Map(kinds.map(({ name, at }) => [name, at]));
  const nodes: Node[] = [];
  for (const line of outline) {
    const [, indent = '', name, tag = '', id, rest = ''] = LINE.exec(line) ?? [];
    if (!id) continue;
    let parent = nodes.at(-1);
    while (parent && parent.depth >= indent.length) parent = parent.parent;
    nodes.push({ id, depth: indent.length, name, tag, rest, at: places.get(name ?? tag), parent, below: 0 });
  }
  for (const { parent, below } of nodes.toReversed()) if (parent) parent.below += below + 1;
  return nodes;
}

/** What matches, with its ancestors; or else all that is not under a folded node. */
export function visible(nodes: Node[], folded: ReadonlySet<string>, find: string): Node[] {
  const kept = new Set<Node>();
  const wanted = find.toLowerCase();
  for (const node of nodes) {
    const { name = '', tag, id, rest, parent } = node;
    if (!wanted) {
      if (!parent || (kept.has(parent) && !folded.has(parent.id))) kept.add(node);
    } else if (`${name} <${tag}> ${id} ${rest}`.toLowerCase().includes(wanted)) {
      for (let at: Node | undefined = node; at && !kept.has(at); at = at.parent) kept.add(at);
    }
  }
  return nodes.filter((node) => kept.has(node));
}
