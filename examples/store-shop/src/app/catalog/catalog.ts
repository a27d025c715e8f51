import { Component, inject } from '@angular/core';
import { Store } from '@ngrx/store';
import { CartActions, type CartState } from './cart.state';
import { opened, productsFeature } from './products.state';

@Component({
  selector: 'shop-catalog',
  template: `
    <p id="status">{{ status() }}</p>
    @for (product of products(); track product.id) {
      <button (click)="add(product.id)">Add {{ product.name }}</button>
    }
    <p id="count">{{ count() }} in the cart</p>
  `,
})
export class Catalog {
  private readonly store = inject<Store<{ cart: CartState }>>(Store);
  protected readonly status = this.store.selectSignal(productsFeature.selectStatus);
  protected readonly products = this.store.selectSignal(productsFeature.selectItems);
  protected readonly count = this.store.selectSignal(({ cart }) =>
    cart.lines.reduce((sum, line) => sum + line.quantity, 0),
  );

  constructor() {
    this.store.dispatch(opened());
  }

  protected add(id: number): void {
    this.store.dispatch(CartActions.add({ id }));
  }
}
