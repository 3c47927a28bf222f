import type { FileView } from '@crabrix/project';
import { useSignal } from '@preact/signals';
import { useEffect } from 'preact/hooks';
import type { Session } from '../room/session.ts';
import { progressWords, size } from '../wording.ts';

/** The kinds that hold no script. The browser goes by the bytes, whatever type it is told. */
const PICTURE = /\.(png|jpe?g|gif|webp|avif|ico|bmp)$/i;

function Picture({ file }: { file: FileView }) {
  const address = useSignal('');
  useEffect(() => {
    // The Content-Security-Policy allows data: and not blob:.
    const reader = new FileReader();
    reader.onload = () => (address.value = String(reader.result));
    reader.readAsDataURL(new Blob([file.data()], { type: 'image/png' }));
    return () => reader.abort();
  }, [file]);
  return address.value ? <img src={address.value} alt={file.path} onError={() => (address.value = '')} /> : null;
}

/** What stands in for the editor while the open file has no text to show. */
export function Placeholder({ session, file }: { session: Session; file: FileView }) {
  const state = session.content.state.value;
  if (state.name === 'missing') {
    return (
      <div class="placeholder" role="status">
        <strong>This file’s content is missing</strong>
        <p>
          {session.isOver.value
            ? 'This tab had not fetched it before the end. Someone else who was in the room may have it.'
            : 'The file is not empty: the relay has lost what it holds. It appears here once an editor who has it is back.'}
        </p>
      </div>
    );
  }
  if (file.binary) {
    return (
      <div class="placeholder">
        {file.loaded && PICTURE.test(file.path) && <Picture key={file.hash} file={file} />}
        <strong>Binary file, {size(file.bytes)}</strong>
        <p>It is not UTF-8 text, so it cannot be edited here. It is saved, downloaded and compiled as it is.</p>
      </div>
    );
  }
  const progress = state.name === 'loading' && state.progress;
  const isAway = session.connectionState.value.name === 'reconnecting';
  return (
    <div class="placeholder delayed" role="status">
      <p>{isAway ? 'This file opens once you are back online.' : progress ? progressWords(progress) : 'Fetching…'}</p>
    </div>
  );
}
