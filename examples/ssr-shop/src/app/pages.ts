import { Component, input } from '@angular/core';

@Component({ selector: 'shop-product', template: '<h1>{{ name() }}</h1>' })
export class Product {
  readonly name = input<string>();
}

@Component({ selector: 'shop-about', template: 'About us' })
export class About {}

/** A browser ends the paragraph at the `div`, so its DOM is not the one that Angular expects. */
@Component({ selector: 'shop-offer', template: '<p><b><div>Half price</div></b></p>' })
export class Offer {}

/** There is no `window` on the server. */
@Component({ selector: 'shop-broken', template: '{{ width }}' })
export class Broken {
  readonly width = window.innerWidth;
}
