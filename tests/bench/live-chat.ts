// A chat as the web app holds one: requests are posted, and news comes on its event stream.

import assert from 'node:assert/strict';
import type { IncomingMessage } from 'node:http';
import { readEvents } from './driver.ts';
import { millisecondsOf } from './meters.ts';
import { askFor, type Step } from './mock.ts';
import type { Rig } from './rig.ts';

export class LiveChat {
  /** Since the last request. */
  private reply = '';
  private results: { text: string; is_error: boolean }[] = [];
  private rested: (run) => void = () => {};
  private readonly reading: Promise<void>;

  private constructor(
    private readonly rig: Rig,
    readonly path: string,
    private readonly stream: IncomingMessage,
  ) {
    this.reading = readEvents(stream, (name, data) => {
      if (name === 'delta') this.reply += data.text;
      if (name === 'message' && data.role === 'tool') this.results.push(data);
      if (name === 'run' && (data.finished_at || data.status === 'waiting')) this.rested(data);
    }).catch(() => {}); // a broken stream shows as a run that never came to rest
  }

  /** A new chat, unless an id is given. */
  static async open(rig: Rig, id?: string) {
    id ??= (await rig.api.json('/api/chats', { agent_id: rig.agentId })).id;
    return new LiveChat(rig, `/api/chats/${id}`, await rig.api.open(`/api/chats/${id}/events`));
  }

  /** Posts something, and gives the milliseconds until a run rests in this status. */
  post(path: string, body: object, status = 'completed') {
    [this.reply, this.results] = ['', []];
    const rest = new Promise<{ status: string }>((resolve) => (this.rested = resolve));
    return millisecondsOf(async () => {
      await this.rig.api.json(path, body);
      const run = await Promise.race([rest, this.reading]);
      assert.equal(run?.status, status, JSON.stringify(run));
    });
  }

  send(steps: Step[], status?: string) {
    const text = steps.length > 0 ? askFor(steps) : 'Tell me something.';
    return this.post(`${this.path}/messages`, { text }, status);
  }

  /** Insists on a whole reply after this many good results, and gives their texts. */
  check(calls: number) {
    this.rig.checkReply(this.reply);
    assert.equal(this.results.length, calls);
    for (const { is_error, text } of this.results) assert.ok(!is_error, text);
    return this.results.map(({ text }) => text);
  }

  /** Times a turn in which the model makes these calls before it replies. */
  async turn(...steps: Step[]) {
    const ms = await this.send(steps);
    this.check(steps.length);
    return ms;
  }

  close() {
    this.stream.destroy();
  }
}
