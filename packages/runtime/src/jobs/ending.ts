/** Why a grant or a job ended early, with the words for it. */
export const ENDINGS = {
  stopped: 'The job was stopped by whoever started it.',
  'source-changed': 'The source changed, so the paused job no longer matched it.',
  expired: 'The grant expired.',
  revoked: 'The person at the host revoked the grant.',
  'host-stopped': 'The person at the host stopped the job, which also ends the grant.',
  released: 'The controller gave up the grant.',
  left: 'The host or the controller left the room.',
  frozen: "The host's page was frozen.",
  closed: 'The host stopped offering its engine.',
} as const;

export type Ending = keyof typeof ENDINGS;
