import { isPlatformServer } from '@angular/common';
import { httpResource } from '@angular/common/http';
import {
  afterNextRender,
  Component,
  inject,
  makeStateKey,
  PLATFORM_ID,
  REQUEST,
  signal,
  TransferState,
} from '@angular/core';

const GREETING = makeStateKey<string>('greeting');

@Component({ selector: 'shop-map', template: 'Map', host: { ngSkipHydration: 'true' } })
export class StoreMap {}

@Component({ selector: 'shop-chat', template: 'Chat' })
export class Chat {}

@Component({
  selector: 'shop-home',
  imports: [StoreMap, Chat],
  template: `
    <h1>{{ greeting }}</h1>
    <p id="products">{{ products.hasValue() ? products.value().join(', ') : 'No products' }}</p>
    <p>{{ stock.value() }} in stock</p>
    <shop-map />
    @if (isInBrowser()) { <shop-chat /> }
    @defer (hydrate on interaction) { <button id="reviews">Reviews</button> }
  `,
})
export class Home {
  readonly products = httpResource<string[]>(() => '/api/products');
  readonly stock = httpResource<number>(() => '/api/stock');
  readonly isInBrowser = signal(false);
  readonly greeting: string;

  constructor() {
    const state = inject(TransferState);
    if (isPlatformServer(inject(PLATFORM_ID))) {
      const [, name = 'guest'] = /name=(\w+)/.exec(inject(REQUEST)?.headers.get('cookie') ?? '') ?? [];
      state.set(GREETING, `Hello, ${name}`);
      state.set(makeStateKey<string>('accessToken'), 'f3a9c1d27b6e4085');
    }
    this.greeting = state.get(GREETING, 'Hello');
    afterNextRender(() => this.isInBrowser.set(true));
  }
}
