import type { Routes } from '@angular/router';
import { Faq, Home } from '@shop/pages';

export const HELP: Routes = [{ path: 'faq', component: Faq }];

export const ADMIN: Routes = [{ path: '', pathMatch: 'full', redirectTo: 'faq' }, ...HELP];
for (const report of ['sales', 'stock']) {
  ADMIN.push({ path: `reports/${report}`, component: Home });
}
