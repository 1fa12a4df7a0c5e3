// A fresh Covey with one agent on the mock model, and conversations to put through it.

import { newAgent, PRICES, range, unique } from '../support/fixtures.ts';
import { Stack } from '../support/stack.ts';
import { Driver, readEvents } from './driver.ts';
import { replyChecker, type Mock, type Pace } from './mock.ts';

const AGENT = 'bench';

/** Holds conversations with any server that speaks Chat Completions and keeps one for each user. */
export class Talker {
  constructor(
    private readonly driver: Driver,
    private readonly path: string,
    private readonly checkReply: (text: string) => void,
  ) {}

  /** Gives the milliseconds until the first token. */
  async turn(user: string, content: string) {
    const start = performance.now();
    const body = { model: AGENT, user, stream: true, messages: [{ role: 'user', content }] };
    let reply = '';
    let firstTokenMs = NaN;
    await readEvents(await this.driver.open(this.path, body), (_, { error, choices }) => {
      if (error) throw new Error(error.message);
      if (!reply) firstTokenMs = performance.now() - start;
      reply += choices[0]?.delta.content ?? '';
    });
    this.checkReply(reply);
    return firstTokenMs;
  }

  /** Gives each turn's time to the first token. */
  async converse(turns: number, user = unique('user')) {
    const times: number[] = [];
    for (const turn of range(turns))
      times.push(await this.turn(user, `Tell me something about topic ${turn} of ${user}.`));
    return times;
  }

  crowd(conversations: number, turns: number) {
    return Promise.all(range(conversations).map(() => this.converse(turns)));
  }
}

export class Rig {
  agentId = '';
  readonly api: Driver;
  readonly checkReply: (text: string) => void;
  /** Through Covey, and straight to the mock. */
  readonly covey: Talker;
  readonly direct: Talker;
  private readonly toMock: Driver;

  private constructor(
    readonly stack: Stack,
    readonly mock: Mock,
    private readonly pace: Pace,
  ) {
    this.api = new Driver(stack.url, stack.admin.token);
    this.toMock = new Driver(mock.baseUrl(pace));
    this.checkReply = replyChecker(pace);
    this.covey = new Talker(this.api, '/v1/chat/completions', this.checkReply);
    this.direct = new Talker(this.toMock, '/chat/completions', this.checkReply);
  }

  static async use<T>(mock: Mock, pace: Pace, work: (rig: Rig) => Promise<T>) {
    const rig = new Rig(await new Stack({ firstStart: true }).start(), mock, pace);
    try {
      await rig.addAgent();
      return await work(rig);
    } finally {
      rig.api.close();
      rig.toMock.close();
      await rig.stack.stop();
    }
  }

  /** The process from which all of Covey descends. */
  get pid() {
    return this.stack.launcher.pid;
  }

  /** Another agent on the same mock, at its own pace. */
  async addTeamAgent(name: string, pace: Pace) {
    const provider = await this.addProvider(pace);
    return newAgent(this.stack.admin, provider, { name, visibility: 'team' });
  }

  private addProvider(pace: Pace) {
    return this.stack.admin.create('/api/providers', {
      name: unique('provider'),
      kind: 'openai-compatible',
      base_url: this.mock.baseUrl(pace),
      api_key: 'unchecked',
      models: [{ id: 'mock', context_tokens: 1_000_000, ...PRICES }],
    });
  }

  /** The agent is the first starter, as the set-up wizard would make it. */
  private async addAgent() {
    const { admin } = this.stack;
    const provider = await this.addProvider(this.pace);
    const [{ personality, instructions }] = (await admin.get('/api/starters')).items;
    this.agentId = (await newAgent(admin, provider, { name: AGENT, personality, instructions })).id;
  }
}
