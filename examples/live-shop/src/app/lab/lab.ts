import { Component, computed, signal } from '@angular/core';

/** State and behaviour that are hard on an inspector. */
@Component({
  selector: 'shop-lab',
  template: `
    <button type="button" (click)="ask()">Ask</button>
    <button type="button" (click)="freeze()">Freeze</button>
    <p id="answer">{{ answer() }}{{ noteCheck() }}</p>
  `,
})
export class Lab {
  /** How often the app's own code has run. */
  readonly runs = { getter: 0, computed: 0, check: 0 };
  readonly answer = signal('');
  readonly unread = computed(() => ++this.runs.computed);
  readonly ring: { name: string; next?: object } = { name: 'ring' };
  readonly rows = Array.from({ length: 100_000 }, (_, index) => ({ index }));
  readonly prices = new Map([['mug', 7]]);
  readonly trap = Object.defineProperty({}, 'sprung', { enumerable: true, get: () => this.costly });

  constructor() {
    this.ring.next = this.ring;
  }

  get costly(): number {
    return ++this.runs.getter;
  }

  noteCheck(): string {
    this.runs.check++;
    return '';
  }

  ask(): void {
    this.answer.set(confirm('Sure?') ? 'yes' : 'no');
  }

  freeze(): void {
    setTimeout(() => {
      for (;;);
    }, 200);
  }
}
