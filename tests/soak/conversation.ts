// A chat with a listener that may come and go, and any number of runs at once.

import assert from 'node:assert/strict';
import type { IncomingMessage } from 'node:http';
import { readEvents, type Driver } from '../bench/driver.ts';

/** Far longer than any turn, even on a busy machine. It is what bounds the soak. */
const STUCK_MS = 120_000;

interface Heard {
  status?: string;
  hasBegun?: boolean;
  hasCalled?: boolean;
  reply?: string;
  result?: { text: string; is_error: boolean };
}

export class Conversation {
  private readonly runs = new Map<string, Heard>();
  private stream?: IncomingMessage;
  private wake = () => {};

  private constructor(
    private readonly api: Driver,
    readonly path: string,
    private readonly countTurn: () => void,
  ) {}

  static async open(api: Driver, agentId: string, countTurn: () => void) {
    const { id } = await api.json('/api/chats', { agent_id: agentId });
    const conversation = new Conversation(api, `/api/chats/${id}`, countTurn);
    await conversation.listen();
    return conversation;
  }

  /** From now on, or from an event's id. */
  async listen(after?: string) {
    this.stream = await this.api.open(`${this.path}/events${after ? `?after=${after}` : ''}`);
    // A broken stream shows as a run that is stuck.
    readEvents(this.stream, (name, data) => this.take(name, data)).catch(() => {});
  }

  hangUp() {
    this.stream!.destroy();
  }

  /** Gives the run's id. */
  async send(text = 'Tell me something.'): Promise<string> {
    this.countTurn();
    return (await this.api.json(`${this.path}/messages`, { text })).run_id;
  }

  async cancel(runId: string) {
    await this.api.json(`/api/runs/${runId}/cancel`, {});
    await this.ended(runId, 'cancelled');
  }

  async ended(runId: string, status = 'completed') {
    const run = await this.until(runId, (run) => /completed|failed|cancelled/.test(run.status!));
    assert.equal(run.status, status, `Run ${runId} should be ${status}`);
    return run;
  }

  until(runId: string, holds: (run: Heard) => boolean | undefined) {
    const run = this.heardOf(runId);
    return new Promise<Heard>((resolve, reject) => {
      const giveUp = () => reject(new Error(`Run ${runId} is stuck at ${JSON.stringify(run)}`));
      const timer = setTimeout(giveUp, STUCK_MS);
      this.wake = () => {
        if (!holds(run)) return;
        clearTimeout(timer);
        resolve(run);
      };
      this.wake();
    });
  }

  private heardOf(runId: string) {
    if (!this.runs.has(runId)) this.runs.set(runId, {});
    return this.runs.get(runId)!;
  }

  private take(name: string, data) {
    const run = this.heardOf(name === 'run' ? data.id : data.run_id);
    if (name === 'run') run.status = data.status;
    if (name === 'delta') run.hasBegun = true;
    if (name === 'message' && data.role === 'tool') run.result = data;
    if (name === 'message' && data.role === 'assistant') {
      run.reply = data.text;
      run.hasCalled ||= data.tool_calls?.length > 0;
    }
    this.wake();
  }
}
