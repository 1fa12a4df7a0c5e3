// One chat, as its owner uses it.

import assert from 'node:assert/strict';
import type { Client } from './client.ts';
import { eventually } from './eventually.ts';
import { Listener, type ListenOptions } from './listener.ts';

export class Chat {
  readonly path: string;

  constructor(
    readonly client: Client,
    readonly id: string,
  ) {
    this.path = `/api/chats/${id}`;
  }

  static async create(client: Client, agentId: string, fields = {}) {
    const { id } = await client.create('/api/chats', { agent_id: agentId, ...fields });
    return new Chat(client, id);
  }

  get() {
    return this.client.get(this.path);
  }

  /** Gives {message_id, run_id} without waiting for the answer. */
  send(text: string, fields = {}) {
    return this.client.expect(202, 'POST', `${this.path}/messages`, { text, ...fields });
  }

  /** Sends a message, waits for its run to complete, and gives the reply. */
  async ask(text: string, fields = {}) {
    return this.reply((await this.send(text, fields)).run_id);
  }

  /** Sends a message, waits for its run to fail, and gives the run. */
  async askInVain(text: string, fields = {}) {
    return this.ended((await this.send(text, fields)).run_id, 'failed');
  }

  /** Waits for a run to complete, and gives its one reply. */
  async reply(runId: string) {
    await this.ended(runId);
    const replies = (await this.messages()).filter(
      ({ run_id, role }) => run_id === runId && role === 'assistant',
    );
    assert.equal(replies.length, 1, `Run ${runId} should have one reply`);
    return replies[0];
  }

  run(runId: string) {
    return this.client.get(`/api/runs/${runId}`);
  }

  /** Waits for a run to end, insists on how, and gives it. */
  async ended(runId: string, status = 'completed', timeoutMs?: number) {
    const finished = async () => {
      const run = await this.run(runId);
      return run.finished_at && run;
    };
    const run = await eventually(finished, `run ${runId} to end`, timeoutMs);
    assert.equal(run.status, status, `The run should be ${status}: ${JSON.stringify(run)}`);
    return run;
  }

  cancel(runId: string) {
    return this.client.expect(200, 'POST', `/api/runs/${runId}/cancel`);
  }

  retry(runId: string) {
    return this.client.expect(202, 'POST', `/api/runs/${runId}/retry`);
  }

  /** The latest page, as a reload shows it. */
  page() {
    return this.client.get(`${this.path}/messages`);
  }

  /** Every message, oldest first. */
  async messages() {
    return (await this.client.pages(`${this.path}/messages`)).reverse().flat();
  }

  async texts() {
    return (await this.messages()).map(({ text }) => text);
  }

  listen(options?: ListenOptions) {
    return Listener.start(this.client, `${this.path}/events`, options);
  }
}
