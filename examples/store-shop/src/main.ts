import { provideHttpClient, withInterceptors } from '@angular/common/http';
import { bootstrapApplication } from '@angular/platform-browser';
import { provideRouter } from '@angular/router';
import { provideEffects } from '@ngrx/effects';
import { provideStore } from '@ngrx/store';
import { provideStoreDevtools } from '@ngrx/store-devtools';
import { withNgxsReduxDevtoolsPlugin } from '@ngxs/devtools-plugin';
import { provideStore as provideNgxs } from '@ngxs/store';
import { provideTanStackQuery, QueryClient } from '@tanstack/angular-query-experimental';
import { authorize, cacheRates } from './app/api';
import { App, routes } from './app/app';
import { cartReducer } from './app/catalog/cart.state';
import { loadProducts } from './app/catalog/products.effects';
import { productsFeature } from './app/catalog/products.state';
import { ThemeState } from './app/orders/theme.state';

bootstrapApplication(App, {
  providers: [
    provideRouter(routes),
    provideHttpClient(withInterceptors([cacheRates, authorize])),
    provideStore({ cart: cartReducer, products: productsFeature.reducer }),
    provideEffects({ loadProducts }),
    location.search.includes('devtools') ? provideStoreDevtools({ maxAge: 25 }) : [],
    provideNgxs([ThemeState], withNgxsReduxDevtoolsPlugin()),
    provideTanStackQuery(new QueryClient({ defaultOptions: { queries: { retry: false } } })),
  ],
}).catch((error) => console.error(error));
