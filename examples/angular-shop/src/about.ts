import { Component } from '@angular/core';

@Component({ selector: 'shop-about', template: 'About' })
export default class About {}

@Component({ selector: 'shop-details', template: 'Details' })
export class Details {}
