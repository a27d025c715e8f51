export enum Segment {
  Shop = 'shop',
  Mail = 'mail',
}

export const PATHS = { cart: { path: 'basket' } } as const;
export const withId = (path: string, name = 'id') => `${path}/:${name}`;
