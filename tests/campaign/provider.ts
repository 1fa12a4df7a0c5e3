// The models: one in each wire format, and a metered one. They do as the last message says.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../fakes/call.ts';
import { FakeModel, formatNames } from '../fakes/model.ts';
import type { ToolUse } from '../fakes/scripts.ts';
import { viaUseTool } from '../support/tools.ts';
import type { Dice } from './dice.ts';
import type { Effects } from './effects.ts';
import type { Journal } from './journal.ts';
import { answerTo, keyFor, stampFor, tagsIn } from './tags.ts';

/**
 * The metered model charges only for output, and always writes as much as it may. So a call costs
 * all that was reserved for it, and a cap has no slack in which an extra call could hide.
 */
export const METERED = { usdPerMtok: 1000, nanoPerToken: 1e6, outputTokens: 200 };

/** Long enough for a chat platform to be shown the reply as it streams. */
const SLOW_MS = 1500;

const OTHER_CALLS: Record<string, (key: string) => ToolUse> = {
  wait: () => viaUseTool('wait', { seconds: 1 }),
  compact: () => viaUseTool('compact_context'),
  toil: (text) => ['mission_milestone', { text }],
  finish: (text) => ['mission_complete', { text }],
};

export class Provider {
  /** While it is set, it sees each call first, and says whether it has dealt with it. */
  meddle?: (call: Call) => Promise<boolean>;
  models: FakeModel[] = [];
  metered!: FakeModel;
  private serial = 0;

  constructor(
    private readonly journal: Journal,
    private readonly effects: Effects,
    private readonly dice: Dice,
  ) {}

  async start() {
    this.models = await Promise.all(formatNames.map((format) => FakeModel.start({ format })));
    this.metered = await FakeModel.start();
    for (const model of this.all) model.script = (call) => this.answer(model, call);
  }

  stop() {
    for (const model of this.all) {
      model.stop();
      for (const why of model.refusals) this.journal.write('rejected', { why });
    }
  }

  private get all() {
    return [...this.models, this.metered];
  }

  private async answer(model: FakeModel, call: Call) {
    model.calls.length = 0; // it would otherwise keep, and search, every request
    const asked = call.prompt.messages
      .filter(({ role }) => role === 'user')
      .map(({ text }) => text);
    const tags = asked.flatMap(tagsIn);
    this.journal.write('prompt', { tags });
    if (await this.meddle?.(call)) return;

    await this.speak(call, asked.at(-1)!);
    if (model !== this.metered || call.isClosed) return;
    const output = call.outputLimit!;
    this.journal.write('billed', { tag: tags.at(-1)!, nano: output * METERED.nanoPerToken });
    call.finish({ output });
  }

  private async speak(call: Call, question: string) {
    if (call.prompt.tools.length === 0) return call.say('They talked.');
    const tags = tagsIn(question);
    const wish = /^ do(\w+)/.exec(question.split(tags.at(-1) ?? '\0').at(-1)!)?.[1] ?? '';
    const use = this.effects.calls[wish] ?? OTHER_CALLS[wish];
    if (use && call.prompt.messages.at(-1)!.role === 'user')
      return call.tool(...use(keyFor(++this.serial)));

    call.say(
      wish === 'relay' ? `@second: ${tags.at(-1)}` : 'Re',
      ' ',
      tags.map(answerTo).join(' '),
    );
    await sleep(this.dice.oneIn(30) ? SLOW_MS : this.dice.below(200));
    call.say(' ', stampFor(++this.serial));
  }
}
