import { provideHttpClient, withXhr } from '@angular/common/http';
import { Component } from '@angular/core';
import { RouterLink, RouterOutlet, type Routes } from '@angular/router';
import { provideState } from '@ngrx/store';
import { Basket } from './basket/basket';
import { Catalog } from './catalog/catalog';
import { Network } from './network/network';
import { Orders } from './orders/orders';
import { visitsFeature } from './orders/visits.state';

export const routes: Routes = [
  { path: '', component: Catalog },
  { path: 'basket', component: Basket },
  { path: 'orders', component: Orders, providers: [provideState(visitsFeature)] },
  { path: 'fetch', component: Network },
  { path: 'xhr', component: Network, providers: [provideHttpClient(withXhr())] },
];

@Component({
  selector: 'shop-root',
  imports: [RouterLink, RouterOutlet],
  template: `
    <nav>
      <a routerLink="/">Catalog</a> <a routerLink="/basket">Basket</a> <a routerLink="/orders">Orders</a>
      <a routerLink="/fetch">On fetch</a> <a routerLink="/xhr">On XHR</a>
    </nav>
    <router-outlet />
  `,
})
export class App {}
