import { Component, resource, signal } from '@angular/core';

@Component({ selector: 'shop-fold', template: '@if (isOpen()) { <ng-content /> }' })
export class Fold {
  readonly isOpen = signal(false);
}

@Component({ selector: 'shop-extra', template: 'More' })
export class Extra {}

/** Resources of which the template reads little, and content that is projected nowhere. */
@Component({
  selector: 'shop-feed',
  imports: [Fold, Extra],
  template: `
    <p id="reader">{{ reader.value()?.name }}</p>
    <shop-fold><shop-extra /></shop-fold>
  `,
})
export class Feed {
  readonly reader = resource({ loader: async () => ({ name: 'Ann' }) });
  readonly news = resource({ loader: () => Promise.reject(new Error('the news is down')) });
}
