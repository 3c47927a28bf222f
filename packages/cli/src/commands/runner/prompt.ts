import type { Room } from '@crabrix/room';
import { GRANT_MS, type GrantRequest, type Host } from '@crabrix/runtime';
import { grantLine, jobLine, NO_SANDBOX, say, who } from './log.ts';

export const HELP = 'Commands: status, stop (the job and its grant), analyze, revoke [FINGERPRINT | analysis], quit.';
/** A yes this soon after one question replaced another was meant for the old one. */
const READING_MS = 1500;

/** Puts requests to the person one at a time, and does what they type. */
export class GrantPrompt {
  private question: GrantRequest | undefined;
  private replacedAt = Number.NEGATIVE_INFINITY;
  private attended = true;

  constructor(
    private readonly room: Room,
    private readonly host: Host,
    private readonly quit: () => void,
  ) {
    host.grants.on('change', () => this.ask());
    this.ask();
  }

  get isAsking(): boolean {
    return !!this.question;
  }

  /** Input has ended, so nobody can say yes any more. */
  unattended(): void {
    if (!this.attended) return;
    this.attended = false;
    say('There is no input to read answers from, so every request is denied unless --allow names its controller.');
    this.question = undefined;
    this.ask();
  }

  hear(line: string): void {
    const [word = '', ...rest] = line.trim().toLowerCase().split(/\s+/);
    if (this.question && ['y', 'yes'].includes(word) && rest.length === 0) this.approve(this.question);
    else if (this.question && ['n', 'no', ''].includes(word)) this.deny(this.question);
    else if (word === 'status') this.status();
    else if (word === 'stop') this.stop();
    else if (word === 'revoke') this.revoke(rest.join(''));
    else if (['q', 'quit', 'exit'].includes(word)) this.quit();
    else if (word) say(this.question ? `Answer y or n. ${HELP}` : HELP);
  }

  private ask(): void {
    const { requests } = this.host.grants;
    if (this.question && requests.includes(this.question)) return;
    if (this.question) {
      say(`The request from ${who(this.question)} lapsed or was replaced.`);
      this.replacedAt = this.room.environment.clock.now();
    }
    this.question = requests[0];
    if (!this.question) return;
    if (this.attended) this.show(this.question);
    else this.deny(this.question);
  }

  private show(request: GrantRequest): void {
    say();
    say(`${who(request)} asks to ${request.operations.join(', ')} the room's code on this machine.`);
    if (!this.host.engine.sandboxed) say(NO_SANDBOX);
    say(`Allow for ${GRANT_MS / 60_000} minutes? [y/N]`);
  }

  private approve(request: GrantRequest): void {
    if (this.room.environment.clock.now() - this.replacedAt < READING_MS) {
      say('The question changed just before your answer. Please read it and answer again.');
      this.show(request);
      return;
    }
    this.question = undefined;
    if (!this.host.grants.approve(request.id)) say('That request has lapsed.');
  }

  private deny(request: GrantRequest): void {
    this.question = undefined;
    say(`Denied: ${who(request)}.`);
    this.host.grants.deny(request.id);
  }

  private status(): void {
    const { grants, job } = this.host;
    grants.expire();
    for (const grant of grants.live) say(`Grant: ${grantLine(this.room, grant)}.`);
    if (grants.live.length === 0) say('No grants.');
    say(job ? jobLine(job) : 'No job yet.');
    if (this.question) this.show(this.question);
  }

  private stop(): void {
    if (this.host.busy) this.host.stop();
    else say('No job is under way.');
  }

  /** Takes the start of a fingerprint, or nothing for every grant. */
  private revoke(start: string): void {
    const digits = (text: string): string => text.replaceAll('-', '');
    const { grants } = this.host;
    const matching = grants.holders.filter((fingerprint) => digits(fingerprint).startsWith(digits(start)));
    if (matching.length === 0) say('No such grant. Type status to list them.');
    for (const fingerprint of matching) {
      grants.revoke(fingerprint);
      say(`Revoked: ${fingerprint}.`);
    }
  }
}
