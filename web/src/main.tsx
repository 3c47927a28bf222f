import { render } from 'preact';
import { DeadEnd } from './dead-end.tsx';
import { screen, startNavigation } from './navigation.ts';
import { RoomPage } from './room/room-page.tsx';
import { Dialogs } from './ui/dialog.tsx';
import { Logo } from './ui/logo.tsx';
import { Toasts } from './ui/toasts.tsx';
import './styles/index.css';

function Screen() {
  const shown = screen.value;
  switch (shown.name) {
    case 'front':
      return shown.Page ? <shown.Page /> : null;
    case 'room':
      return <RoomPage key={shown.session} session={shown.session} />;
    case 'dead-end':
      return <DeadEnd explanation={shown.explanation} />;
    case 'entering':
      return (
        <main class="centered entering">
          <Logo />
          <h1>Opening the room…</h1>
        </main>
      );
  }
}

// Safari's keyboard covers the page instead of resizing it, and would hide the symbol keys.
visualViewport?.addEventListener('resize', () => {
  const { height, scale } = visualViewport as VisualViewport;
  document.documentElement.style.setProperty('--visible-height', `${height * scale}px`);
});

void startNavigation(() => import('./front/front-page.tsx'));
render(
  <>
    <Screen />
    <Dialogs />
    <Toasts />
  </>,
  document.getElementById('app') as HTMLElement,
);
