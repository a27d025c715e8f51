import { createActionGroup, createReducer, emptyProps, on, props } from '@ngrx/store';

export interface CartState {
  lines: { id: number; quantity: number }[];
  account?: { email: string; password: string };
}

export const CartActions = createActionGroup({
  source: 'Cart',
  events: {
    Add: props<{ id: number }>(),
    Remove: props<{ id: number }>(),
    'Sign In': props<{ email: string; password: string }>(),
    Viewed: emptyProps(),
  },
});

export const cartReducer = createReducer<CartState>(
  { lines: [] },
  on(CartActions.add, (state, { id }) => ({
    ...state,
    lines: state.lines.some((line) => line.id === id)
      ? state.lines.map((line) => (line.id === id ? { id, quantity: line.quantity + 1 } : line))
      : [...state.lines, { id, quantity: 1 }],
  })),
  on(CartActions.remove, (state, { id }) => ({ ...state, lines: state.lines.filter((it) => it.id !== id) })),
  on(CartActions.signIn, (state, { email, password }) => ({ ...state, account: { email, password } })),
);
