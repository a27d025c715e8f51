// A bounded list of objects that it does not keep alive.

const LIMIT = 20_000;

export class Watchlist<T> {
  dropped = 0;
  #entries: { ref: WeakRef<object>; facts: T }[] = [];
  readonly #isOver: (object: never) => boolean;

  constructor(isOver: (object: never) => boolean = () => false) {
    this.#isOver = isOver;
  }

  add(object: object, facts: T): void {
    if (this.#entries.push({ ref: new WeakRef(object), facts }) < LIMIT) return;
    // Room for many is made at once, so that sweeps stay rare.
    this.dropped += this.remaining().splice(0, Math.max(0, this.#entries.length - LIMIT / 2)).length;
  }

  /** Oldest first. */
  remaining(): { ref: WeakRef<object>; facts: T }[] {
    this.#entries = this.#entries.filter(({ ref }) => {
      const object = ref.deref();
      return object && !this.#isOver(object as never);
    });
    return this.#entries;
  }
}
