import { FormAction, injectLoad } from '@analogjs/router';
import { Component, signal } from '@angular/core';
import { toSignal } from '@angular/core/rxjs-interop';
import type { load } from './[id].server';

@Component({
  selector: 'shop-product',
  imports: [FormAction],
  template: `
    <h1>{{ product()?.name }}</h1>
    <form method="post" (state)="state.set($event)"><input name="count" /><button>Order</button></form>
    {{ state() }}
  `,
})
export default class Product {
  readonly product = toSignal(injectLoad<typeof load>());
  readonly state = signal('');
}
