// A bot on each fake chat platform, and the conversations that people have had with them.

import { FakeDiscord } from '../fakes/discord.ts';
import type { FakePlatform, Place } from '../fakes/platform.ts';
import { FakeSlack } from '../fakes/slack.ts';
import { FakeTelegram } from '../fakes/telegram.ts';
import { eventually } from '../support/eventually.ts';
import type { Stack } from '../support/stack.ts';
import type { Journal } from './journal.ts';

export class Platforms {
  fakes?: {
    slack: FakeSlack;
    slackSocket: FakeSlack;
    telegram: FakeTelegram;
    discord: FakeDiscord;
  };
  private readonly conversations: { place: number; platform: string; where: Place }[] = [];

  constructor(private readonly journal: Journal) {}

  get byName(): Record<string, FakePlatform> {
    return this.fakes ? this.fakes : {};
  }

  async start({ admin, url }: Stack, agent_id: string) {
    this.fakes = {
      slack: await FakeSlack.start(),
      slackSocket: await FakeSlack.start({ transport: 'connection' }),
      telegram: await FakeTelegram.start(),
      discord: await FakeDiscord.start(),
    };
    const connect = async ([name, fake]: [string, FakePlatform]) => {
      const input = { ...fake.input, name, agent_id, allow_senders: ['*'] };
      const connector = await admin.create('/api/connectors', input);
      const path = `/api/connectors/${connector.id}`;
      await eventually(async () => (await admin.get(path)).status === 'ok', `${name} to start`);
      await fake.attach(url, connector);
    };
    await Promise.all(Object.entries(this.byName).map(connect));
  }

  /** Someone new, in their direct messages or in a thread. */
  open(platform: string, isGroup: boolean) {
    const fake = this.byName[platform];
    const sender = fake.person();
    const where = isGroup ? fake.group() : fake.dm(sender);
    const place = this.journal.newPlace();
    this.conversations.push({ place, platform, where });
    return { place, sender, where };
  }

  async stop() {
    await Promise.all(Object.values(this.byName).map((fake) => fake.close()));
    for (const { place, platform, where } of this.conversations) {
      const texts = this.byName[platform].shown(where).map(({ text }) => text);
      this.journal.write('shown', { place, platform, texts });
    }
  }
}
