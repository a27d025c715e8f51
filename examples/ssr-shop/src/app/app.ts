import { HttpClient, provideHttpClient, withXhr } from '@angular/common/http';
import { Component, inject } from '@angular/core';
import { provideClientHydration } from '@angular/platform-browser';
import {
  type CanActivateFn,
  provideRouter,
  type ResolveFn,
  RouterLink,
  RouterOutlet,
  type Routes,
  withComponentInputBinding,
} from '@angular/router';
import { Home } from './home';
import { About, Broken, Offer, Product } from './pages';

const slowGuard: CanActivateFn = () => new Promise((allow) => setTimeout(allow, 40, true));
const nameResolver: ResolveFn<string> = ({ params }) =>
  inject(HttpClient).get<string>(`/api/products/${params.id}`);

const routes: Routes = [
  { path: '', component: Home },
  {
    path: 'product/:id',
    component: Product,
    canActivate: [slowGuard],
    resolve: { name: nameResolver },
    providers: [provideHttpClient(withXhr())],
  },
  { path: 'offer', component: Offer },
  { path: 'broken', component: Broken },
  { path: 'about', component: About },
  { path: 'account', loadComponent: () => import('./account') },
];

export const providers = [provideRouter(routes, withComponentInputBinding()), provideClientHydration()];

@Component({
  selector: 'shop-root',
  imports: [RouterLink, RouterOutlet],
  template:
    '<a id="home" routerLink="/">Home</a> <a id="about" routerLink="/about">About</a> <router-outlet />',
})
export class App {}
