// One route for each way in which a navigation can end. It also builds with Angular 17.

import type { Routes } from '@angular/router';
import { EMPTY } from 'rxjs';
import { bounces, inBeta, isOpen, Lock, loadOrder, needsClerk, neverLoads, sendsAway } from './guards';
import { Desk, Login, Note, Order } from './pages';

export default [
  {
    path: '',
    title: 'Desk',
    component: Desk,
    canActivateChild: [isOpen],
    children: [
      { path: '', pathMatch: 'full', redirectTo: 'help' },
      { path: 'help', component: Note },
      { path: 'login', component: Login, canDeactivate: [() => true] },
      { path: 'orders/:id', title: 'Order', component: Order, resolve: { order: loadOrder } },
      { path: 'orders/new', component: Note },
      { path: 'refunds', component: Note, canActivate: [isOpen, needsClerk] },
      { path: 'chat', component: Login, canMatch: [inBeta] },
      { path: 'chat', title: 'Old chat', component: Note },
      { path: 'safe', component: Note, canActivate: [Lock] },
      { path: 'away', component: Note, canActivate: [sendsAway] },
      { path: 'ping', component: Note, canActivate: [bounces] },
      { path: 'pong', component: Note, canActivate: [bounces] },
      { path: 'slow', component: Note, resolve: { stock: neverLoads } },
      { path: 'empty', component: Note, resolve: { stock: () => EMPTY } },
      { path: 'broken', component: Note, canActivate: [() => JSON.parse('{')] },
      { path: 'reset/:token', component: Note },
      { path: 'tip', outlet: 'side', component: Note },
      { path: 'reports', loadChildren: () => import('./reports.routes') },
    ],
  },
] satisfies Routes;
