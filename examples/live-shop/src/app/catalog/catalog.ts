import { Component, computed, effect, Injectable, inject, signal } from '@angular/core';
import { Cart, type Product } from '../cart';
import { ProductCard } from './product-card';
import { Reviews } from './reviews';

@Injectable()
export class Stock {
  readonly products: Product[] = [
    { name: 'Kettle', price: 30 },
    { name: 'Teapot', price: 18 },
    { name: 'Mug', price: 7 },
  ];
}

@Component({
  selector: 'shop-catalog',
  imports: [ProductCard, Reviews],
  providers: [Stock],
  template: `
    <h1>{{ heading }}</h1>
    <label>Search <input #box (input)="search.set(box.value)" /></label>
    @for (product of shown(); track product.name) {
      <shop-product-card [product]="product" (added)="cart.add($event)" />
    } @empty {
      <p>Nothing matches.</p>
    }
    @defer (on interaction) {
      <shop-reviews />
    } @placeholder {
      <button type="button">Show reviews</button>
    }
  `,
})
export class Catalog {
  readonly cart = inject(Cart);
  readonly stock = inject(Stock);
  heading = 'Kitchen';
  readonly search = signal('');
  readonly shown = computed(() => this.stock.products.filter(({ name }) => name.includes(this.search())));

  constructor() {
    effect(() => console.debug('Searching for', this.search()));
  }
}
