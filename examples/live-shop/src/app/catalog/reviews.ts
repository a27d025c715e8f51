import { Component } from '@angular/core';

@Component({ selector: 'shop-reviews', template: '<p>Boils fast.</p>' })
export class Reviews {}
