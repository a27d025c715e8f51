import type { Routes } from '@angular/router';
import { Board } from './board';
import { Busy } from './busy';
import { Listening, Ticker, Tidy } from './leaks';
import { Order } from './order';
import { Prices } from './prices';

export const routes: Routes = [
  { path: 'board', title: 'Board', component: Board },
  { path: 'busy', title: 'Busy', component: Busy },
  { path: 'ticker', title: 'Ticker', component: Ticker },
  { path: 'listening', title: 'Listening', component: Listening },
  { path: 'tidy', title: 'Tidy', component: Tidy },
  { path: 'prices', title: 'Prices', component: Prices },
  { path: 'order', title: 'Order', component: Order },
  { path: 'survey', title: 'Survey', loadComponent: () => import('./survey').then((it) => it.Survey) },
];
