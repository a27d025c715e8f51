import { Component } from '@angular/core';

@Component({ selector: 'shop-account', template: 'Account' })
export default class Account {}
