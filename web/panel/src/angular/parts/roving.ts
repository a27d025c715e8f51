const DIRECTIONS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** A chart is one stop for Tab. In it, an arrow key goes to the nearest button that way. */
export function moveFocus(event: KeyboardEvent): void {
  const [direction, from, chart] = [DIRECTIONS[event.key], event.target, event.currentTarget];
  if (!direction || event.altKey || event.metaKey || !(from instanceof Element && chart instanceof Element))
    return;
  event.preventDefault();
  const [[right, down], start] = [direction, from.getBoundingClientRect()];
  let nearest: { button: HTMLElement; distance: number } | undefined;
  for (const button of chart.querySelectorAll('button')) {
    const box = button.getBoundingClientRect();
    const [x, y] = [box.left - start.left, box.top - start.top];
    const sideways = Math.max(0, box.left - start.right + 1, start.left - box.right + 1);
    const [ahead, aside] = right ? [x * right, Math.abs(y)] : [y * down, sideways];
    const distance = ahead + 20 * aside;
    if (ahead > 0 && distance < (nearest?.distance ?? Infinity)) nearest = { button, distance };
  }
  nearest?.button.focus();
}
