// Each QueryClient of TanStack Query that the app provides.

import { onService } from '../../core/boot.ts';
import type { Private } from '../../core/safe.ts';

export const clients: WeakRef<Private>[] = [];
onService(['getQueryCache', 'getMutationCache'], (client) => clients.push(new WeakRef(client)));
