import { createAction, createFeature, createReducer, on } from '@ngrx/store';

export const visited = createAction('[Orders] Visited');

export const visitsFeature = createFeature({
  name: 'visits',
  reducer: createReducer(
    { count: 0 },
    on(visited, ({ count }) => ({ count: count + 1 })),
  ),
});
