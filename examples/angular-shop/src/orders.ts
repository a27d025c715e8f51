import { NgModule } from '@angular/core';
import { RouterModule } from '@angular/router';
import { Faq, Home, Inbox, Product } from './pages';

@NgModule({ imports: [RouterModule.forChild([{ path: 'list', component: Inbox }])] })
class ListRouting {}

@NgModule({ imports: [RouterModule.forChild([{ path: 'edit/:id', component: Home }])] })
class EditRouting {}

const ROUTING = [ListRouting];

// Angular puts the routes of the two modules before this one's own.
@NgModule({
  imports: [RouterModule.forChild([{ path: ':id', component: Product }]), ...ROUTING],
  exports: [EditRouting],
})
export class OrdersModule {}

@NgModule({ imports: [RouterModule.forChild([{ path: 'terms', component: Faq }])] })
export class LegalModule {}
