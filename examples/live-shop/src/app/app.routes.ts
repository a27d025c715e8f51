import type { Routes } from '@angular/router';
import { Catalog } from './catalog/catalog';

export const routes: Routes = [
  { path: '', pathMatch: 'full', title: 'Catalog', component: Catalog },
  {
    path: 'account',
    title: 'Account',
    loadComponent: () => import('./account/account').then((it) => it.Account),
  },
  { path: 'lab', title: 'Lab', loadComponent: () => import('./lab/lab').then((it) => it.Lab) },
  { path: 'grid', title: 'Grid', loadComponent: () => import('./lab/grid').then((it) => it.Grid) },
  { path: 'forms', title: 'Forms', loadComponent: () => import('./forms/forms').then((it) => it.Forms) },
  {
    path: 'form-faults',
    title: 'Form faults',
    loadComponent: () => import('./forms/faults').then((it) => it.Faults),
  },
  {
    path: 'widgets',
    title: 'Widgets',
    loadComponent: () => import('./forms/widgets').then((it) => it.Widgets),
  },
  { path: 'trip', title: 'Trip', loadComponent: () => import('./forms/trip').then((it) => it.Trip) },
  { path: 'feed', title: 'Feed', loadComponent: () => import('./lab/feed').then((it) => it.Feed) },
  { path: 'relay', title: 'Relay', loadChildren: () => import('./lab/relay') },
  { path: 'kit', title: 'Kit', loadComponent: () => import('./forms/kit').then((it) => it.Kit) },
  { path: 'desk', loadChildren: () => import('./routing/desk.routes') },
  { path: 'vendor', loadChildren: () => import('./lab/vendor') },
  // Each of these has a planted bug.
  {
    path: 'checkout',
    title: 'Checkout',
    loadComponent: () => import('./bugs/checkout').then((it) => it.Checkout),
  },
  { path: 'perf', loadChildren: () => import('./perf/routes').then((it) => it.routes) },
  { path: 'banner', title: 'Banner', loadComponent: () => import('./bugs/banner').then((it) => it.Banner) },
  {
    path: 'shipping',
    title: 'Shipping',
    loadComponent: () => import('./bugs/shipping').then((it) => it.Shipping),
  },
  { path: 'members', loadChildren: () => import('./bugs/members') },
  {
    path: 'wishlist',
    title: 'Wishlist',
    loadComponent: () => import('./bugs/wishlist').then((it) => it.Wishlist),
  },
];
