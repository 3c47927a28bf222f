import { OnDemand } from '../on-demand.ts';
import type { Session } from './session.ts';

const dialogs = new OnDemand(() => import('./dialogs.tsx'));
export const uploading = new OnDemand(() => import('../files/upload.tsx'));
const archive = new OnDemand(() => import('./archive.ts'));

export function openDialog(name: keyof typeof import('./dialogs.tsx'), session: Session): void {
  dialogs.use((all) => all[name](session));
}

export function download(session: Session): void {
  archive.use(({ download }) => {
    const view = session.currentView();
    download(view);
    session.kept = view.revision;
  });
}
