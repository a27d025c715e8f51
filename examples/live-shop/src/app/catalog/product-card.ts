import { Component, inject, input, output } from '@angular/core';
import { CURRENCY, type Product } from '../cart';

@Component({
  selector: 'shop-product-card',
  styles: ':host { display: block; width: 200px; height: 60px; background: rgb(0, 128, 64) }',
  template: `
    {{ product().name }}, {{ product().price }} {{ currency }}
    <button type="button" (click)="added.emit(product())">Add {{ product().name }}</button>
  `,
})
export class ProductCard {
  readonly product = input.required<Product>();
  readonly added = output<Product>();
  readonly currency = inject(CURRENCY);
}
