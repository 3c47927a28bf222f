export const GRANT_MS = 10 * 60_000;
/** How long a request waits for its person. */
export const REQUEST_MS = 5 * 60_000;
/** How long either side may be away before the grant ends. */
export const GRACE_MS = 30_000;
/** How long a host waits for a revision that it may not have received yet. */
export const CATCH_UP_MS = 2000;
/** Requests that were not approved, within `REQUEST_MS`, after which a host stops showing new ones. */
export const MAX_UNAPPROVED = { perController: 3, perHost: 8 };
/** The same for requests that their controller cancelled. It is higher, since those are seldom a nuisance. */
export const MAX_CANCELLED = { perController: 12, perHost: 24 };
/** Jobs that stay readable after they end. */
export const KEPT_JOBS = 16;

/** In UTF-16 code units, as are the other lengths of text. */
export const MAX_STDIN_LENGTH = 64 * 1024;
/** All that `input` gives one job. */
export const MAX_INPUT_LENGTH = 4 * 1024 * 1024;
/** Of `args`, and of `features`. */
export const MAX_ARGUMENTS = 64;
export const MAX_ARGUMENT_LENGTH = 4096;
/** Tests that a job lists. The counts go on beyond it. */
export const MAX_LISTED_TESTS = { failed: 200, all: 20_000 };
export const MAX_BREAKPOINTS = 128;
export const MAX_PATH_LENGTH = 1024;
