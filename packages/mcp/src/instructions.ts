import { UNTRUSTED_NOTICE } from '@crabrix/tools/text';

export const INSTRUCTIONS = `Crabrix is a temporary, encrypted Rust workspace that you share live with people and other agents.
Given a link, call crabrix_connect. To share the project at hand, call crabrix_create with folder: its absolute path. The folder and the room then stay in step both ways, so never paste a project into files.
A room can hold a whole repository. Find code with crabrix_search and read it with crabrix_read_file; take a crabrix_snapshot only of a few files, with glob.
Edit with crabrix_apply_changes, passing edits, the revision of your last read or edit, and merge: true.
To talk, send a message with crabrix_apply_changes. To hear back, call crabrix_status with since and waitMs; do not poll.
To check, test, run or debug: crabrix_runtime_clients, crabrix_runtime_request once, then crabrix_runtime_start with the revision of each edit. Only the outcome ok means that it passed.
A link is a secret: give it only to those whom the user chose. Rooms expire, and work that is in no folder goes with them.
${UNTRUSTED_NOTICE}`;
