import { HttpClient, type HttpErrorResponse } from '@angular/common/http';
import { inject } from '@angular/core';
import { Actions, createEffect, ofType } from '@ngrx/effects';
import { catchError, map, of, switchMap } from 'rxjs';
import type { Product } from '../api';
import { failed, loaded, opened } from './products.state';

export const loadProducts = createEffect(
  (actions = inject(Actions), http = inject(HttpClient)) =>
    actions.pipe(
      ofType(opened),
      switchMap(() =>
        http.get<Product[]>('/api/products').pipe(
          map((items) => loaded({ items })),
          catchError(({ status }: HttpErrorResponse) => of(failed({ status }))),
        ),
      ),
    ),
  { functional: true },
);
