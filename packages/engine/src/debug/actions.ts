/** The host's answers to a pause. */
export const ACTIONS = { continue: 1, into: 2, over: 3, out: 4 };
