import { Component } from '@angular/core';

@Component({ selector: 'shop-about', template: 'About' })
export default class About {}
