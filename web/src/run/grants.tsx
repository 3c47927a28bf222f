import { GRANT_MS, type Grant, type GrantRequest } from '@crabrix/runtime';
import { ShieldCheck, ShieldQuestion } from 'lucide-preact';
import { Banner } from '../ui/banner.tsx';
import { useElapsed } from '../ui/elapsed.ts';
import { countdown, lifetime } from '../wording.ts';
import type { Runner } from './runner.ts';

/** A request that appears under a moving pointer must not catch the click. */
const ARMING_MS = 600;

const listed = ({ operations }: GrantRequest): string => new Intl.ListFormat('en-GB').format(operations);

/** Not modal and never focused unasked: a person can read the code first, and their typing answers nothing. */
function Approval({ runner: { host }, request }: { runner: Runner; request: GrantRequest }) {
  const isArmed = useElapsed(ARMING_MS);
  return (
    <div class="approval" role="alertdialog" aria-labelledby="approval-title" aria-describedby="approval-terms">
      <h2 id="approval-title">
        <ShieldQuestion />
        <span role="alert">{request.name} asks to run code on this device</span>
      </h2>
      <dl id="approval-terms">
        <dt>May</dt>
        <dd>{listed(request)}</dd>
        <dt>For</dt>
        <dd>{lifetime(GRANT_MS / 60_000)}, or until you revoke it</dd>
        <dt>Fingerprint</dt>
        <dd>
          <code>{request.controller.fingerprint}</code>
        </dd>
      </dl>
      <p class="muted">
        Anyone can use any name, so check the fingerprint with them. The code runs in this tab’s sandbox, with no access
        to your files or the network.
      </p>
      <div class="actions">
        <button type="button" class="button" onClick={() => host.grants.deny(request.id)}>
          Deny
        </button>
        <button
          type="button"
          class="button primary"
          disabled={!isArmed}
          onClick={() => host.grants.approve(request.id)}
        >
          Allow
        </button>
      </div>
    </div>
  );
}

function LiveGrant({ runner: { host, session }, grant }: { runner: Runner; grant: Grant }) {
  const { fingerprint } = grant.controller;
  const left = Math.min(GRANT_MS, grant.expiresAt - session.now.value);
  return (
    <Banner tone="info" icon={ShieldCheck} actions={{ Revoke: () => host.grants.revoke(fingerprint) }}>
      <strong title={fingerprint}>{grant.name}</strong> may {listed(grant)} on this device for{' '}
      <span aria-live="off">{countdown(left)}</span>.
    </Banner>
  );
}

export function Grants({ runner }: { runner: Runner }) {
  const [request] = runner.requests.value;
  return (
    <>
      {request && <Approval key={request.id} runner={runner} request={request} />}
      {runner.grants.value.map((grant) => (
        <LiveGrant key={grant.id} runner={runner} grant={grant} />
      ))}
    </>
  );
}
