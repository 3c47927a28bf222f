/** Connections in the order of their arrival, all together and by address. */
export class Roster<Member> {
  private readonly addresses = new Map<Member, string>();
  private readonly byAddress = new Map<string, Set<Member>>();

  get size(): number {
    return this.addresses.size;
  }

  count(address?: string): number {
    return this.members(address)?.size ?? 0;
  }

  oldest(address?: string): Member | undefined {
    return this.members(address)?.keys().next().value;
  }

  at(address: string): Member[] {
    return [...(this.byAddress.get(address) ?? [])];
  }

  add(member: Member, address: string): void {
    this.addresses.set(member, address);
    this.byAddress.set(address, (this.byAddress.get(address) ?? new Set<Member>()).add(member));
  }

  /** Gives the member's address. */
  delete(member: Member): string | undefined {
    const address = this.addresses.get(member);
    if (address === undefined) return undefined;
    this.addresses.delete(member);
    this.byAddress.get(address)?.delete(member);
    if (this.count(address) === 0) this.byAddress.delete(address);
    return address;
  }

  move(member: Member, to: Roster<Member>): void {
    const address = this.delete(member);
    if (address !== undefined) to.add(member, address);
  }

  [Symbol.iterator](): IterableIterator<Member> {
    return this.addresses.keys();
  }

  private members(address: string | undefined): Set<Member> | Map<Member, string> | undefined {
    return address ? this.byAddress.get(address) : this.addresses;
  }
}
