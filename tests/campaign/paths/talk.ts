// One chat, as a careful client uses it: each message has a key, and is sent until it is accepted.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Message } from '../journal.ts';
import type { Member, World } from '../world.ts';

/** Most replies have come by then, which spares a request that would only say "running". */
const FIRST_LOOK_MS = 200;

export class Talk {
  private readonly place: number;

  private constructor(
    private readonly world: World,
    private readonly member: Member,
    private readonly id: string,
  ) {
    this.place = world.journal.newPlace();
  }

  static async open(world: World, member: Member) {
    const { person, agent_id } = member;
    const { id } = await world.caller.insist(person.headers, 'POST', '/api/chats', { agent_id });
    return new Talk(world, member, id);
  }

  call(method: string, path: string, body?: object) {
    return this.world.caller.insist(this.member.person.headers, method, path, body);
  }

  async send(path: string, { wish = '', queue = 'followup', copies = 1 } = {}) {
    const message = this.world.journal.newMessage(path, this.place, this.member.person.id);
    const text = wish ? `${message.tag} do${wish}` : message.tag;
    const input = { text, queue, dedupe_key: message.tag };
    const post = async (): Promise<string> => {
      const { run_id } = await this.call('POST', `/api/chats/${this.id}/messages`, input);
      message.accept(run_id);
      return run_id;
    };
    const [runId] = await Promise.all(Array.from({ length: copies }, post));
    return { message, runId };
  }

  /** Waits for the run to end, and allows whatever it asks to do. Gives its status. */
  async ended(runId: string): Promise<string> {
    await sleep(FIRST_LOOK_MS);
    return this.world.caller.watch(
      this.member.person.headers,
      `/api/runs/${runId}`,
      async (run) => {
        if (run.waiting_for === 'approval') await this.approve(runId);
        return run.finished_at && run.status;
      },
    );
  }

  async answered({ message, runId }: { message: Message; runId: string }) {
    const status = await this.ended(runId);
    return message.settle(status === 'completed', status);
  }

  /** Gives the latest messages, and enters them in the journal. */
  async read() {
    const { items } = await this.call('GET', `/api/chats/${this.id}/messages?limit=8`);
    this.world.journal.write('read', { messages: items.map(({ id, text }) => [id, text]) });
    return items;
  }

  private async approve(runId: string) {
    const { items } = await this.call('GET', '/api/approvals?status=pending');
    const approval = items.find(({ run_id }) => run_id === runId);
    if (!approval) return;
    // A try that seemed lost may be there first.
    await this.call('POST', `/api/approvals/${approval.id}/decision`, { allow: true }).catch(
      (error) => {
        if (!error.message.includes('gave 409')) throw error;
      },
    );
  }
}
