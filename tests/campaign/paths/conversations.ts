// People on chat platforms, who write a message or two and wait for the bot.

import type { Message } from '../journal.ts';
import { answerTo } from '../tags.ts';
import type { World } from '../world.ts';
import { allTrue, places, type Path } from './path.ts';

export function conversationPaths(world: World): Path[] {
  const { platforms, journal, caller } = world;
  const dice = world.dice('conversations');
  return Object.entries(platforms.byName).map(([name, fake]) => {
    const inConversation = places(() => platforms.open(name, dice.oneIn(3)));

    async function converse({ place, sender, where }: ReturnType<typeof platforms.open>) {
      const earlier = fake.shown(where).length;
      const hear = ({ tag, settle }: Message) => {
        const texts = fake
          .shown(where)
          .slice(earlier)
          .map(({ text }) => text);
        // A reply that is still being streamed has no stamp yet.
        if (texts.some((text) => RegExp(`${answerTo(tag)}.* r\\d+z`).test(text)))
          return [settle(true)];
        return texts.some((text) => text.includes('could not answer')) && [settle(false)];
      };
      const accepted: Message[] = [];
      for (let left = dice.between(1, 2); left > 0; left--) {
        const message = journal.newMessage(name, place);
        try {
          await fake.say(where, sender, message.tag, { copies: dice.oneIn(5) ? 2 : 1 });
        } catch {
          break; // Slack gives up on a webhook after three retries
        }
        message.accept();
        accepted.push(message);
      }
      const heard = async (message: Message) =>
        (await caller.until(() => hear(message), `a reply to ${message.tag} on ${name}`))[0];
      return accepted.length > 0 && allTrue(accepted.map(heard));
    }

    return { name, weight: 2, round: () => inConversation(converse) };
  });
}
