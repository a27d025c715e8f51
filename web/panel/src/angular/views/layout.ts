// Places a dependency graph: what is read stands left of what reads it.

export const BOX = { width: 176, height: 44 };
const [STEP_X, STEP_Y] = [BOX.width + 44, BOX.height + 10];
const GROUP_GAP = 18;

export interface Vertex {
  id: string;
  reads?: string[];
}

export type Places = Map<string, { x: number; y: number }>;

/** Connected groups go one under another, the largest first; then what stands alone, in rows that fit `width`. */
export function layOut(vertices: Vertex[], width: number): Places {
  const ids = new Set(vertices.map(({ id }) => id));
  const reads = new Map(vertices.map((it) => [it.id, it.reads?.filter((id) => ids.has(id)) ?? []]));
  const columns = new Map<string, number>();
  const columnOf = (id: string): number => {
    if (!columns.has(id)) {
      // Set first, so that a cycle ends.
      columns.set(id, 0);
      columns.set(id, Math.max(0, ...(reads.get(id) ?? []).map((it) => columnOf(it) + 1)));
    }
    return columns.get(id) ?? 0;
  };
  const places: Places = new Map();
  const groups = groupsOf(reads);
  let top = 0;
  for (const group of groups.filter((it) => it.length > 1)) {
    const besideSources = (id: string): number => {
      const heights = (reads.get(id) ?? []).map((it) => places.get(it)?.y ?? top);
      return heights.length ? heights.reduce((sum, it) => sum + it) / heights.length : top;
    };
    let bottom = top;
    for (const column of [...new Set(group.map(columnOf))].sort((a, b) => a - b)) {
      const inColumn = group
        .filter((id) => columnOf(id) === column)
        .map((id) => ({ id, y: besideSources(id) }));
      let free = top;
      for (const { id, y: wanted } of inColumn.sort((a, b) => a.y - b.y)) {
        const y = Math.round(Math.max(free, wanted));
        places.set(id, { x: column * STEP_X, y });
        free = y + STEP_Y;
      }
      bottom = Math.max(bottom, free);
    }
    top = bottom + GROUP_GAP;
  }
  const perRow = Math.max(1, Math.floor((width - BOX.width) / STEP_X) + 1);
  for (const [at, id] of groups
    .filter((it) => it.length === 1)
    .flat()
    .entries()) {
    places.set(id, { x: (at % perRow) * STEP_X, y: top + Math.floor(at / perRow) * STEP_Y });
  }
  return places;
}

/** Each is in the order of a walk along its edges, which keeps neighbours near each other. */
function groupsOf(reads: Map<string, string[]>): string[][] {
  const neighbours = new Map([...reads].map(([id, sources]) => [id, [...sources]]));
  for (const [id, sources] of reads) for (const source of sources) neighbours.get(source)?.push(id);
  const seen = new Set<string>();
  const walk = (id: string): string[] => {
    if (seen.has(id)) return [];
    seen.add(id);
    return [id, ...(neighbours.get(id) ?? []).flatMap(walk)];
  };
  return [...reads.keys()].map(walk).sort((a, b) => b.length - a.length);
}
