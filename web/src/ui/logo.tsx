import crab from './crab.svg';

export function Logo() {
  return (
    <span class="logo">
      <img src={crab} alt="" />
      <span>Crabrix</span>
    </span>
  );
}
