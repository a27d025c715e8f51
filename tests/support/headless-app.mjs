// An Angular app on a renderer of plain objects, as native platforms have. Tests copy it beside its `devtools.js`.

import './devtools.js';
import '@angular/compiler';
import { LocationStrategy } from '@angular/common';
import { MockLocationStrategy } from '@angular/common/testing';
import * as ng from '@angular/core';
import { provideRouter, RouterOutlet, TitleStrategy } from '@angular/router';

const view = (kind, text) => ({ kind, text, children: [], parent: null });
const screen = view('screen');
const textOf = (it) => (it.kind === 'text' ? it.text : it.children.map(textOf).join(' '));
const nothing = () => {};

const renderer = {
  data: {},
  createElement: (name) => view(name),
  createComment: () => view('comment'),
  createText: (text) => view('text', text),
  selectRootElement: () => screen,
  appendChild: (parent, child) => renderer.insertBefore(parent, child),
  insertBefore(parent, child, next) {
    parent.children.splice(
      next ? parent.children.indexOf(next) : Infinity,
      0,
      Object.assign(child, { parent }),
    );
  },
  removeChild: (_, child) => child.parent?.children.splice(child.parent.children.indexOf(child), 1),
  parentNode: (it) => it.parent,
  nextSibling: (it) => it.parent.children[it.parent.children.indexOf(it) + 1],
  setValue: (it, text) => Object.assign(it, { text }),
  setAttribute: nothing,
  setProperty: nothing,
  destroy: nothing,
  listen: () => nothing,
};

const component = (selector, template, more, type) => ng.Component({ selector, template, ...more })(type);

class Shed {
  seeds = ng.signal(3);
  password = 'hunter2-hunter2';
}
ng.Injectable({ providedIn: 'root' })(Shed);

class Bed {
  shed = ng.inject(Shed);
  rows = ng.computed(() => {
    if (this.shed.seeds() < 0) throw new Error('No seeds are left');
    return this.shed.seeds() * 2;
  });
}
component('app-bed', '<Label>{{ rows() }} rows</Label>', { schemas: [ng.NO_ERRORS_SCHEMA] }, Bed);

class Pond {}
component('app-pond', 'pond', {}, Pond);

class Garden {
  open = true;
}
const imports = [Bed, RouterOutlet];
component('app-garden', '@if (open) { <app-bed /> } <router-outlet />', { imports }, Garden);

const app = await ng.ɵinternalCreateApplication({
  rootComponent: Garden,
  appProviders: [
    ng.provideZonelessChangeDetection(),
    provideRouter([{ path: 'pond', component: Pond }]),
    { provide: ng.ɵINJECTOR_SCOPE, useValue: 'root' },
    { provide: ng.DOCUMENT, useValue: { body: screen } },
    { provide: ng.ErrorHandler, useValue: new ng.ErrorHandler() },
    {
      provide: ng.RendererFactory2,
      useValue: { createRenderer: () => renderer, end: () => console.log(textOf(screen)) },
    },
    { provide: LocationStrategy, useClass: MockLocationStrategy },
    { provide: TitleStrategy, useValue: { updateTitle: nothing } },
  ],
});
process.stdin.on('end', () => app.destroy()).resume();
