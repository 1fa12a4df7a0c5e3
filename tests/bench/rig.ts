// A fresh Covey with one agent on the mock model, and conversations to put through it.

import assert from 'node:assert/strict';
import { newAgent, PRICES, unique } from '../support/fixtures.ts';
import { Launcher, type Env } from '../support/launcher.ts';
import { Stack } from '../support/stack.ts';
import { Driver } from './driver.ts';
import { replyChecker, type Mock, type Pace } from './mock.ts';
import type { Subject } from './subject.ts';
import { AGENT, Talker } from './talker.ts';

export class Rig implements Subject {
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

  get pid() {
    return this.stack.launcher.pid;
  }

  get talker() {
    return this.covey;
  }

  async restart(env: Env = {}) {
    const { stack } = this;
    await stack.launcher.stop();
    stack.launcher = new Launcher(stack.home, { COVEY_PORT: String(stack.port), ...env });
    assert.ok(await stack.launcher.started(), stack.launcher.output);
  }

  async chatPage() {
    await this.covey.converse(1);
    const [chat] = (await this.api.json('/api/chats')).items;
    const { url, admin } = this.stack;
    return { url: `${url}/chats/${chat.id}`, cookie: admin.browser.headers.cookie };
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
