import { computed, Injectable, Pipe, signal } from '@angular/core';

@Injectable({ providedIn: 'root' })
export class Cart {
  readonly prices = signal<number[]>([]);
  readonly total = computed(() => this.prices().reduce((sum, price) => sum + price, 0));
}

@Pipe({ name: 'euros' })
export class Euros {
  transform(cents: number) {
    return `${cents / 100} €`;
  }
}
