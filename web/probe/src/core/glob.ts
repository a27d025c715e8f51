/** Whether a URL holds the pattern, in which `*` is any text. */
export function matchesGlob(url: string, pattern = ''): boolean {
  let from = 0;
  return pattern.split('*').every((piece) => {
    const at = url.indexOf(piece, from);
    from = at + piece.length;
    return at >= 0;
  });
}
