// A Covey with people and agents, and a crowd of visitors to put through it.

import { Driver } from '../bench/driver.ts';
import { Mock, replyChecker } from '../bench/mock.ts';
import { newAgent, newPerson, PRICES, range } from '../support/fixtures.ts';
import { seededRandom } from '../support/random.ts';
import { Stack } from '../support/stack.ts';
import { Conversation } from './conversation.ts';
import { startBadProvider } from './provider.ts';

const PEOPLE = 8;
const AT_ONCE = 32;
const WORDS = 20;
const KEPT_ONE_IN = 4;
export const HOARDED_MESSAGES = 8;

export const checkReply = replyChecker({ words: WORDS, pauseMs: 0 });

/** An agent is named for how its model answers. */
type AgentName = 'quick' | 'slow' | 'stalling' | 'failing';

export interface Visitor {
  town: Town;
  api: Driver;
  countTurn(): void;
  open(agent: AgentName): Promise<Conversation>;
  /** Does the work in a new chat, which it then leaves and usually deletes. */
  inChat(agent: AgentName, work: (chat: Conversation) => Promise<unknown>): Promise<void>;
}

export interface Visit {
  name: string;
  /** How often it is picked, against the others. */
  weight: number;
  pay(visitor: Visitor): Promise<unknown>;
}

export class Town {
  turns = 0;
  /** By the kind of visit. */
  readonly tally: Record<string, { visits: number; turns: number }> = {};
  readonly admin: Driver;
  readonly people: Driver[] = [];
  /** The path of the admin's chat of 8 MB. */
  hoard = '';
  /** The id from which a listener hears all of a chat. */
  beginning = '';
  private readonly agentIds = new Map<string, string>();
  private readonly random = seededRandom('soak');

  private constructor(readonly stack: Stack) {
    this.admin = new Driver(stack.url, stack.admin.token);
  }

  static async use(work: (town: Town) => Promise<void>) {
    const town = new Town(await new Stack({ env: { COVEY_RETRY_MS: '20' } }).start());
    const [mock, bad] = [await Mock.start(), await startBadProvider()];
    try {
      await town.addAgent('quick', mock.baseUrl({ words: WORDS, pauseMs: 0 }));
      await town.addAgent('slow', mock.baseUrl({ words: WORDS, pauseMs: 5 }));
      await town.addAgent('stalling', bad.stalling);
      await town.addAgent('failing', bad.failing);
      await town.addPeople();
      await town.addHoard();
      await work(town);
    } finally {
      for (const api of [town.admin, ...town.people]) api.close();
      mock.stop();
      bad.stop();
      await town.stack.stop();
    }
  }

  /** Pays visits, many at once, until there have been this many turns in all. */
  async bustle(visits: Visit[], turns: number) {
    const lots = visits.flatMap((visit) => range(visit.weight).map(() => visit));
    const keepVisiting = async (api: Driver) => {
      while (this.turns < turns) await this.pay(lots[this.random(lots.length)], api);
    };
    await Promise.all(range(AT_ONCE).map((i) => keepVisiting(this.people[i % PEOPLE])));
    // Or the connections that we keep would be counted as nginx's.
    for (const api of [this.admin, ...this.people]) api.close();
  }

  open(api: Driver, agent: AgentName, countTurn = () => {}) {
    return Conversation.open(api, this.agentIds.get(agent)!, countTurn);
  }

  private pay({ name, pay }: Visit, api: Driver) {
    const tally = (this.tally[name] ??= { visits: 0, turns: 0 });
    tally.visits++;
    const countTurn = () => {
      tally.turns++;
      this.turns++;
    };
    const open = (agent: AgentName) => this.open(api, agent, countTurn);
    const inChat: Visitor['inChat'] = async (agent, work) => {
      const chat = await open(agent);
      await work(chat);
      chat.hangUp();
      if (this.random(KEPT_ONE_IN) > 0) await api.remove(chat.path);
    };
    return pay({ town: this, api, countTurn, open, inChat });
  }

  private async addAgent(name: AgentName, base_url: string) {
    const { admin } = this.stack;
    const models = [{ id: 'mock', context_tokens: 10_000_000, ...PRICES }];
    const fields = { name, kind: 'openai-compatible', base_url, api_key: 'unchecked', models };
    const provider = await admin.create('/api/providers', fields);
    this.agentIds.set(name, (await newAgent(admin, provider, { name, visibility: 'team' })).id);
  }

  private async addPeople() {
    while (this.people.length < PEOPLE)
      this.people.push(new Driver(this.stack.url, (await newPerson(this.stack)).token));
  }

  private async addHoard() {
    const chat = await this.open(this.admin, 'failing');
    this.hoard = chat.path;
    this.beginning = (await this.admin.json(`${chat.path}/messages`)).event_id;
    for (let i = 0; i < HOARDED_MESSAGES; i++)
      await chat.ended(await chat.send('Words and words. '.repeat(60_000)), 'failed');
    chat.hangUp();
  }
}
