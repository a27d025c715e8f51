import { computed, Injectable, InjectionToken, signal } from '@angular/core';

export interface Product {
  name: string;
  price: number;
}

export const CURRENCY = new InjectionToken<string>('CURRENCY');

@Injectable({ providedIn: 'root' })
export class Cart {
  readonly items = signal<Product[]>([]);
  readonly count = computed(() => this.items().length);
  readonly total = computed(() => this.items().reduce((sum, item) => sum + item.price, 0));

  add(product: Product): void {
    this.items.update((items) => [...items, product]);
  }
}
