import { useSignal } from '@preact/signals';
import { useEffect } from 'preact/hooks';

/** The encoder loads on first use. Offline there is no code, and the link beside it still works. */
export function QrCode({ text }: { text: string }) {
  const encoder = useSignal<typeof import('uqr').encode | undefined>(undefined);
  useEffect(() => {
    import('uqr').then(
      ({ encode }) => (encoder.value = encode),
      () => {},
    );
  }, []);
  if (!encoder.value) return <svg class="qr" viewBox="0 0 1 1" aria-hidden="true" />;
  const { data, size } = encoder.value(text, { border: 4 });
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : '')));
  return (
    <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label="QR code of the link">
      <path d={squares.join('')} />
    </svg>
  );
}
