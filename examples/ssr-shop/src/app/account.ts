import { Component } from '@angular/core';

@Component({ selector: 'shop-account', template: 'Your orders' })
export default class Account {}
