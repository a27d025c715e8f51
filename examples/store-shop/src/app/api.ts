import { type HttpInterceptorFn, HttpResponse } from '@angular/common/http';
import { from, of, switchMap, tap } from 'rxjs';

export interface Product {
  id: number;
  name: string;
  price: number;
}

/** It waits for its token, as most do. */
export const authorize: HttpInterceptorFn = (request, next) =>
  from(Promise.resolve('shop-session-4f9a1c')).pipe(
    switchMap((token) => next(request.clone({ setHeaders: { Authorization: `Bearer ${token}` } }))),
  );

let rates: HttpResponse<unknown> | undefined;

export const cacheRates: HttpInterceptorFn = (request, next) => {
  if (request.url !== '/api/rates') return next(request);
  if (rates) return of(rates);
  return next(request).pipe(
    tap((event) => {
      if (event instanceof HttpResponse) rates = event;
    }),
  );
};
