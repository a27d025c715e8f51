import { Component, computed, input, signal } from '@angular/core';

@Component({
  selector: 'shop-cell',
  template: '<button type="button">Cell {{ index() }}: {{ round() }}</button>',
})
export class Cell {
  readonly index = input(0);
  readonly round = input(0);
}

/** `/grid?size=5000` is a page of that many components. */
@Component({
  selector: 'shop-grid',
  imports: [Cell],
  template: `
    @for (index of cells(); track $index) {
      <shop-cell [index]="index" [round]="round()" />
    }
  `,
})
export class Grid {
  readonly size = input<string>();
  readonly round = signal(0);
  readonly cells = computed(() => Array.from({ length: Number(this.size() ?? 50) - 2 }, (_, index) => index));
}
