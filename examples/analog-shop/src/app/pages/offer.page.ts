import { Component } from '@angular/core';

/** A browser ends the paragraph at the `div`, so its DOM is not the one that Angular expects. */
@Component({ selector: 'shop-offer', template: '<p><b><div>Half price</div></b></p>' })
export default class Offer {}
