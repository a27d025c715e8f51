// The probe's second part, answers.ts, is run only when it is needed. vite.config.ts defines both names below.

type Answers = (shared: object) => void;

/** Oriel's browser leaves it out, and hands it to `loadAnswers` with the first question. */
declare const ORIEL_ANSWERS: Answers | undefined;
declare const ORIEL_SHARED: () => object;

/** A heap snapshot finds the second part's variables through this name. */
export const loaded: { orielAnswer?: (name: string, args: unknown) => Promise<string> } = {};

export function loadAnswers(given?: Answers): void {
  if (loaded.orielAnswer) return;
  const answers = typeof ORIEL_ANSWERS === 'undefined' ? given : ORIEL_ANSWERS;
  answers?.(ORIEL_SHARED());
}

/** Nothing, while the second part is missing. */
export function ask(name: string, args: unknown): Promise<string> | undefined {
  loadAnswers();
  return loaded.orielAnswer?.(name, args);
}
