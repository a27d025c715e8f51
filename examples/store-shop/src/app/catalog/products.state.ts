import { createAction, createFeature, createReducer, on, props } from '@ngrx/store';
import type { Product } from '../api';

export const opened = createAction('[Catalog] Opened');
export const loaded = createAction('[Products] Loaded', props<{ items: Product[] }>());
export const failed = createAction('[Products] Failed', props<{ status: number }>());

export const productsFeature = createFeature({
  name: 'products',
  reducer: createReducer(
    { items: [] as Product[], status: 'idle' },
    on(opened, (state) => ({ ...state, status: 'loading' })),
    on(loaded, (_, { items }) => ({ items, status: 'loaded' })),
    on(failed, (state, { status }) => ({ ...state, status: `failed with ${status}` })),
  ),
});
