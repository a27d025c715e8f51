import { patchState, signalStore, type, withComputed, withMethods, withState } from '@ngrx/signals';
import { addEntity, withEntities } from '@ngrx/signals/entities';
import { event, on, withReducer } from '@ngrx/signals/events';
import type { Product } from '../api';

export const couponEntered = event('[Basket] Coupon Entered', type<string>());

export const BasketStore = signalStore(
  { providedIn: 'root' },
  withState({ coupon: '', isSaving: false, saves: 0 }),
  withEntities<Product>(),
  withComputed(({ entities }) => ({ total: () => entities().reduce((sum, { price }) => sum + price, 0) })),
  withReducer(on(couponEntered, ({ payload }) => ({ coupon: payload }))),
  withMethods((store) => ({
    put(product: Product): void {
      patchState(store, addEntity(product));
    },
    holds: (id: number): boolean => store.ids().includes(id),
    async save(): Promise<void> {
      patchState(store, { isSaving: true });
      await new Promise((resume) => setTimeout(resume));
      patchState(store, { isSaving: false, saves: store.saves() + 1 });
    },
  })),
);

export const WrappingStore = signalStore(
  withState({ paper: 'none' }),
  withMethods((store) => ({ choose: (paper: string): void => patchState(store, { paper }) })),
);
