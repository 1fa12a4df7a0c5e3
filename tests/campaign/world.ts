// What a campaign runs on: Covey with two copies of each service, the fakes, and the clients' means.

import { newAgent, newPerson, newProvider, type Person } from '../support/fixtures.ts';
import { Stack } from '../support/stack.ts';
import { Caller } from './caller.ts';
import { SERVICES } from './daemons.ts';
import { Dice } from './dice.ts';
import { Effects } from './effects.ts';
import { Journal } from './journal.ts';
import { Platforms } from './platforms.ts';
import { METERED, Provider } from './provider.ts';

export interface Plan {
  seed: string;
  faults: number;
  messages: number;
  /** After this long no fault begins, and no more messages are sent. */
  seconds: number;
  /** The file to write. */
  journal: string;
  /** Only the faults, and the paths, whose names match. */
  kinds?: RegExp;
  paths?: RegExp;
  /** The scratch disk that holds Covey's home. With none, no disk is filled. */
  disk?: string;
  /** By default Covey's own. */
  leaseMs?: number;
  /** How long a client waits for any one thing. */
  patienceMs?: number;
}

export interface Member {
  person: Person;
  agent_id: string;
}

export class World {
  readonly journal: Journal;
  readonly effects: Effects;
  readonly provider: Provider;
  readonly platforms: Platforms;
  stack!: Stack;
  caller!: Caller;
  /** One for each wire format. */
  readonly members: Member[] = [];
  providers: unknown[] = [];
  private meteredProvider: unknown;

  constructor(readonly plan: Plan) {
    this.journal = new Journal(plan.journal);
    this.effects = new Effects(this.journal);
    this.provider = new Provider(this.journal, this.effects, this.dice('provider'));
    this.platforms = new Platforms(this.journal);
  }

  get leaseMs() {
    return this.plan.leaseMs ?? 6000;
  }

  dice(purpose: string) {
    return new Dice(this.plan.seed, purpose);
  }

  async start() {
    await Promise.all([this.effects.start(), this.provider.start()]);
    // A first start, because only then does PostgreSQL sync to disk as it does for real.
    this.stack = new Stack({ firstStart: true, env: this.env });
    await this.stack.start();
    this.caller = new Caller(this.stack.port, this.plan.patienceMs ?? 60_000);
    await this.furnish();
  }

  /** Someone new, whose agent uses the metered model. */
  async newPayer(): Promise<Member> {
    const person = await newPerson(this.stack);
    const fields = { max_output_tokens: METERED.outputTokens };
    return { person, agent_id: (await newAgent(person, this.meteredProvider, fields)).id };
  }

  /** Completes the journal, and leaves Covey running. */
  async closeJournal() {
    this.caller?.close();
    this.provider.stop();
    this.effects.site.stop();
    await this.platforms.stop();
    await this.effects.collect(this.stack.home);
    await this.journal.close();
  }

  private get env() {
    const copies = Object.entries(SERVICES)
      .filter(([, names]) => names.length > 1)
      .map(([service, { length }]) => [`COVEY_${service.toUpperCase()}_COPIES`, String(length)]);
    return {
      ...Object.fromEntries(copies),
      COVEY_ALLOW_ADDRESSES: this.effects.site.address,
      COVEY_LEASE_MS: this.plan.leaseMs?.toString(),
    };
  }

  private async furnish() {
    const { admin } = this.stack;
    await admin.create('/api/mcp-servers', this.effects.server);
    this.providers = await Promise.all(this.provider.models.map((m) => newProvider(admin, m)));
    for (const provider of this.providers) {
      const person = await newPerson(this.stack);
      const agent = await newAgent(person, provider, { tools: this.effects.policies });
      this.members.push({ person, agent_id: agent.id });
    }
    const prices = { input_usd_per_mtok: 0, output_usd_per_mtok: METERED.usdPerMtok };
    const models = [{ id: this.provider.metered.ids[0], ...prices }];
    this.meteredProvider = await newProvider(admin, this.provider.metered, { models });
    await this.platforms.start(this.stack, (await newAgent(admin, this.providers[0])).id);
  }
}
