import { Component, Injectable, inject } from '@angular/core';
import { Router, RouterLink, type Routes } from '@angular/router';

@Injectable({ providedIn: 'root' })
export class Membership {
  readonly isSignedIn = true;
  readonly roles = ['Member'];
}

const isSignedIn = () => inject(Membership).isSignedIn;

const isMember = () => inject(Membership).roles.includes('member') || inject(Router).parseUrl('/');

/** "Members who click Offers end up in the catalog." */
@Component({ selector: 'shop-members', imports: [RouterLink], template: '<a routerLink="offers">Offers</a>' })
export class Members {}

@Component({ selector: 'shop-offers', template: '<p>Mugs at half price</p>' })
export class Offers {}

export default [
  { path: '', title: 'Members', component: Members },
  { path: 'offers', title: 'Offers', component: Offers, canActivate: [isSignedIn, isMember] },
] satisfies Routes;
