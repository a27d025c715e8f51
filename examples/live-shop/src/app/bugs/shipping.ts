import { Component, Injectable, inject } from '@angular/core';

@Injectable()
export class Rates {
  readonly flat = 5;
}

/** "The Shipping link does nothing." */
@Component({ selector: 'shop-shipping', template: '<p>Shipping costs {{ rates.flat }}</p>' })
export class Shipping {
  readonly rates = inject(Rates);
}
