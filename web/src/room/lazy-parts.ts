import type { ProjectView } from '@crabrix/project';
import { OnDemand } from '../on-demand.ts';
import { notify } from '../ui/toasts.tsx';
import { count } from '../wording.ts';
import type { Session } from './session.ts';

const dialogs = new OnDemand(() => import('./dialogs.tsx'));
export const uploading = new OnDemand(() => import('../files/adding/upload.tsx'));
export const finding = new OnDemand(() => import('../find/index.tsx'));
export const reviewing = new OnDemand(() => import('../review/index.tsx'));
const archive = new OnDemand(() => import('./archive.ts'));

export function openDialog(name: keyof typeof import('./dialogs.tsx'), session: Session): void {
  dialogs.use((all) => all[name](session));
}

/** If some files cannot be fetched, the person is told, and can go on with the rest. */
export function download(session: Session): void {
  archive.use(({ download }) => {
    const keep = (view: ProjectView): void => {
      download(view);
      session.kept = view.revision;
    };
    return session.waiting.attempt('Download', async (signal) => {
      try {
        keep(await session.loadedView(signal));
      } catch (error) {
        const view = session.currentView();
        const files = view.files.filter(({ loaded }) => loaded);
        if (signal.aborted || files.length === view.files.length) throw error;
        const text = `${count(view.files.length - files.length, 'file')} of this room could not be fetched.`;
        notify({ text, problem: true, action: { label: 'Download the rest', run: () => keep({ ...view, files }) } });
      }
    });
  });
}
