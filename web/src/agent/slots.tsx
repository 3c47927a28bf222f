import type { ComponentProps, FunctionComponent } from 'preact';
import { OnDemand } from '../on-demand.ts';
import type { Session } from '../room/session.ts';

type Parts = typeof import('./index.ts');

const parts = new OnDemand(() => import('./index.ts'));

/** A place in the page that stays empty until an agent is in the room. */
function slot<Name extends keyof Parts>(name: Name) {
  return (props: ComponentProps<Parts[Name]> & { session: Session }) => {
    const Part = parts.loaded.value?.[name] as FunctionComponent<object> | undefined;
    return Part && props.session.people.all.value.some(({ assistant }) => assistant) ? (
      <Part {...(props as object)} />
    ) : null;
  };
}

export const AgentStates = slot('AgentStates');
export const AskAboutError = slot('AskAboutError');
export const AskAboutSelection = slot('AskAboutSelection');
export const Mentions = slot('Mentions');
