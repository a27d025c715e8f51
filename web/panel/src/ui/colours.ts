const COLOURS = 8;
const slots = new Map<string, number>();

/** Servers take the palette's colours in the order in which they are first seen. */
export function colourOf(server: string): { '--server': string } {
  if (!slots.has(server)) slots.set(server, slots.size % COLOURS);
  return { '--server': `var(--series-${slots.get(server)})` };
}
