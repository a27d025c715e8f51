import { ChangeDetectionStrategy, Component, inject } from '@angular/core';
import { RouterLink, RouterOutlet } from '@angular/router';
import { Cart } from './cart';

@Component({
  selector: 'shop-root',
  changeDetection: ChangeDetectionStrategy.Eager,
  imports: [RouterLink, RouterOutlet],
  template: `
    <nav>
      <a routerLink="/">Catalog</a>
      <a routerLink="/account">Account</a>
      <a routerLink="/shipping">Shipping</a>
      <output id="count">{{ cart.count() }} in the cart</output>
    </nav>
    <main><router-outlet /></main>
  `,
})
export class App {
  readonly cart = inject(Cart);
}
