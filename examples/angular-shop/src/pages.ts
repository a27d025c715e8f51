import { Component, Input, inject } from '@angular/core';
import { RouterOutlet } from '@angular/router';
import { Cart, Euros } from './cart';

@Component({ selector: 'shop-root', imports: [RouterOutlet], template: '<router-outlet />' })
export class Shell {}

@Component({ selector: 'shop-basket', imports: [Euros], template: '{{ cart.total() | euros }}' })
export class Basket {
  readonly cart = inject(Cart);
}

@Component({ selector: 'shop-product', template: '{{ id }}' })
export class Product {
  @Input() id = '';
}

@Component({ selector: 'shop-home', template: 'Home' })
export class Home {}

@Component({ selector: 'shop-faq', template: 'Faq' })
export class Faq {}

@Component({ selector: 'shop-inbox', template: 'Inbox' })
export class Inbox {}

@Component({ selector: 'shop-draft', template: 'Draft' })
export class Draft {}

@Component({ selector: 'shop-missing', template: 'Missing' })
export class Missing {}
