import { Component } from '@angular/core';
import { RouterOutlet } from '@angular/router';

@Component({ selector: 'shop-products', imports: [RouterOutlet], template: '<router-outlet />' })
export default class Products {}
