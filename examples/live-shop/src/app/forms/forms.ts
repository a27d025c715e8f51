import { Component } from '@angular/core';
import { Newsletter } from './newsletter';
import { Order } from './order';
import { Signup } from './signup';

/** One form of each kind, none of which breaks a lint rule until it is used. */
@Component({
  selector: 'shop-forms',
  imports: [Order, Newsletter, Signup],
  template: '<shop-order /><shop-newsletter /><shop-signup />',
})
export class Forms {}
