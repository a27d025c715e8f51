import type { Routes } from '@angular/router';
import { HELP } from '@shop/admin';
import { signedIn, staff } from './guards';
import { Basket, Draft, Home, Inbox, Missing, Product, Shell } from './pages';
import { PATHS, Segment, withId } from './paths';

const { cart } = PATHS;

export const routes: Routes = [
  { path: '', pathMatch: 'full', redirectTo: 'en' },
  ...['en', 'fr'].map((path) => ({ path, component: Home, title: 'Home' })),
  { path: `${Segment.Shop}/${cart.path}`, component: Basket, canActivate: [signedIn] },
  { path: withId(Segment.Shop), loadComponent: async () => (await import('./about')).Details },
  { path: withId('item', 'sku'), redirectTo: '/shop/:sku' },
  { path: 'about', loadComponent: () => import('./about'), data: { path: 'team', redirectTo: '/en' } },
  { path: 'admin', canMatch: [staff], loadChildren: () => import('@shop/admin').then(({ ADMIN }) => ADMIN) },
  {
    path: 'orders',
    canActivateChild: [signedIn],
    loadChildren: () => import('./orders').then((it) => it.OrdersModule),
  },
  {
    path: Segment.Mail,
    component: Shell,
    children: [
      { path: '', component: Inbox },
      { path: 'new', outlet: 'side', component: Draft },
      { path: ':id', component: Product },
    ],
  },
  ...HELP,
  { path: '**', component: Missing },
];
