// Ways to spoil a good record, each with what the checker must then say.

import type { Evidence } from '../checker/evidence.ts';
import type { RuleName } from '../checker/rules.ts';
import { answerTo, placeOf, stampIn, tagFor } from '../tags.ts';

type Forgery = [says: RegExp, forge: (evidence: Evidence) => unknown];

/** The first message that was served on the path, and what became of it. */
function served({ journal, arrivals, runs, messages }: Evidence, path = 'chat') {
  const tags = new Set(journal.sent.filter((sent) => sent.path === path).map(({ tag }) => tag));
  const settled = journal.settled.find(({ tag, served }) => served && tags.has(tag))!;
  const arrival = arrivals.find(({ tag }) => tag === settled.tag)!;
  const own = messages.filter(({ run_id }) => run_id === arrival.id);
  const shown = journal.shown.find(({ place }) => place === placeOf(arrival.tag))!;
  const run = runs.find(({ id }) => id === arrival.id)!;
  return { settled, arrival, run, shown, reply: own.at(-1)!, result: own.at(-2)! };
}

const remove = <Item>(items: Item[], item: Item) => items.splice(items.indexOf(item), 1);

function shownOn(evidence: Evidence, platform: string) {
  const { shown, reply } = served(evidence, platform);
  return {
    texts: shown.texts,
    text: shown.texts.find((text) => stampIn(text) === stampIn(reply.text))!,
  };
}

/** Two later turns, with their replies, in a chat or conversation. They are sent, and stored, in order. */
function addTwoTurns(evidence: Evidence, path: string) {
  const { arrival, run, reply, shown } = served(evidence, path);
  return [1e6, 2e6].map((turn) => {
    const [tag, id] = [tagFor(placeOf(arrival.tag), turn), `run ${turn}`];
    const added = {
      arrival: { ...arrival, tag, id, version: turn },
      reply: { ...reply, run_id: id, turn, text: `r${turn}z` },
    };
    evidence.journal.sent.push({ tag, path, at: 0 });
    evidence.journal.accepted.push({ tag, at: 0 });
    evidence.runs.push({ ...run, id, turn });
    evidence.arrivals.push(added.arrival);
    evidence.messages.push(added.reply);
    shown?.texts.push(added.reply.text);
    return added;
  });
}

const swapLastTwo = (items: unknown[]) => items.push(...items.splice(-2, 1));

export const FORGERIES: Record<RuleName, Forgery[]> = {
  once: [
    [/is lost/, (e) => remove(e.arrivals, served(e).arrival)],
    [/is lost/, (e) => remove(e.arrivals, served(e, 'telegram').arrival)],
    [/stored 2 times/, (e) => e.arrivals.push(served(e, 'webhook').arrival)],
    [/never sent/, (e) => e.arrivals.push({ ...served(e).arrival, tag: tagFor(0, 0) })],
    [/was accepted as/, (e) => (served(e).arrival.id = 'another')],
    [/no final state/, (e) => (served(e, 'task').arrival.status = 'running')],
    [/is now failed/, (e) => (served(e).arrival.status = 'failed')],
    [/with 0 answers/, (e) => remove(e.messages, served(e).reply)],
    [/with 2 answers/, (e) => e.messages.push(served(e).reply)],
    [/^graph/, (e) => e.runs.push(e.runs.find(({ origin }) => origin === 'task')!)],
    [/^mission .* turns/, (e) => e.missions[0].turns++],
    [/2 final reports/, (e) => e.missions[0].final_reports++],
    [/gap or an overlap/, (e) => e.occurrences.unshift(e.occurrences[0])],
    [
      /taken 2/,
      (e) => e.nodes.push(e.nodes.find(({ member, tag }) => tag && member === 'second')!),
    ],
  ],
  order: [
    [/stored before/, (e) => (addTwoTurns(e, 'chat')[0].arrival.version = 3e6)],
    [/wrote after/, (e) => addTwoTurns(e, 'chat') && swapLastTwo(e.messages)],
    [/its blocker/, (e) => (e.nodes[0].is_early = true)],
  ],
  answered: [
    [
      /\(chat\) was failed/,
      (e) => Object.assign(served(e).run, { status: 'failed', error: 'A budget.' }),
    ],
    [/\(chat\) was cancelled/, (e) => (served(e).run.status = 'cancelled')],
    [
      /node .* was failed/,
      (e) => (e.nodes.find(({ status }) => status === 'completed')!.status = 'failed'),
    ],
  ],
  effects: [
    [/2 times/, (e) => e.journal.effect.push(e.journal.effect[0])],
    [/2 times/, (e) => e.nodes.push(e.nodes.find(({ title }) => title.startsWith('key'))!)],
    [/had no effect/, (e) => (e.journal.effect = [])],
    [/no history holds/, (e) => e.journal.effect.push({ key: 'key0z', at: 0 })],
  ],
  caps: [
    [/provider's bill/, (e) => (e.journal.billed[0].nano = 1e12)],
    [/by the ledger/, (e) => (e.charges[0].nano = 1e12)],
    [/under a cap of \$0$/m, (e) => e.journal.cap.forEach((cap) => (cap.at = Infinity))],
    [/^budget/, (e) => e.budgets[0].spent++],
    [/turns of/, (e) => (e.missions[0].turns = e.missions[0].max_turns + 1)],
    [/0 calls in the ledger/, (e) => (served(e).run.calls = 0)],
  ],
  deliveries: [
    [/went to/, (e) => shownOn(e, 'discord').texts.push(answerTo(served(e).arrival.tag))],
    [/2 times/, (e) => shownOn(e, 'slack').texts.push(shownOn(e, 'slack').text)],
    [/never reached/, (e) => (shownOn(e, 'slackSocket').texts.length = 0)],
    [/labelled repeat/, (e) => shownOn(e, 'discord').texts.push('Sent again')],
    [
      / times/,
      (e) =>
        shownOn(e, 'telegram').texts.push(
          ...Array(2).fill(`Sent again ${shownOn(e, 'telegram').text}`),
        ),
    ],
    [/out of order/, (e) => addTwoTurns(e, 'slack') && swapLastTwo(shownOn(e, 'slack').texts)],
    [/not told/, (e) => (served(e, 'slack').run.status = 'failed')],
    [
      /is failed/,
      (e) =>
        e.undelivered.push({
          id: '1',
          run_id: null,
          status: 'failed',
          platform: 'telegram',
          error: '',
        }),
    ],
    [/events were \[\]/, (e) => (e.journal.event = [])],
    [/events were/, (e) => e.journal.event.push({ ...e.journal.event[0], id: 'another' })],
    [
      /another's run/,
      (e) => e.journal.event.push({ ...e.journal.event[0], run: served(e).run.id }),
    ],
  ],
  stuck: [[/is queued/, (e) => e.leftovers.push({ what: 'run 1 is queued' })]],
  history: [
    [/before its calls' results/, (e) => remove(e.messages, served(e, 'web').result)],
    [/answers no open call/, (e) => (served(e, 'web').result.call_id = 'another')],
    [/after its last reply/, (e) => e.messages.push(served(e).reply)],
    [/broke off/, (e) => (served(e).reply.text = 'Half')],
    [/changed/, (e) => (served(e, 'shell').result.text += '!')],
    [/gone/, (e) => remove(e.messages, served(e, 'shell').reply)],
    [/rejected/, (e) => e.journal.rejected.push({ why: 'No.', at: 0 })],
    [/several places/, (e) => e.journal.prompt.push({ tags: [tagFor(1, 1), tagFor(2, 2)], at: 0 })],
  ],
  recovery: [
    [/taking over/, (e) => [(e.journal.fault[0].kind = 'hang-chat'), (served(e).run.ended += 1e6)]],
    [/\(chat\) took/, (e) => (served(e).settled.at = e.journal.fault[0].at + 1e6)],
    [
      /a new message \(mcp\)/,
      (e) => (e.journal.sent = e.journal.sent.filter(({ path }) => path !== 'mcp')),
    ],
  ],
  sound: [[/by itself/, (e) => e.journal.broke.push({ what: 'chat-1 ended by itself', at: 0 })]],
  shares: [
    [
      /only 0 of \d+ were served$/m,
      (e) => e.journal.settled.forEach((end) => (end.served = false)),
    ],
    [
      /on the path mcp/,
      (e) => (e.journal.sent = e.journal.sent.filter(({ path }) => path !== 'mcp')),
    ],
  ],
  size: [
    [/faults were made/, (e) => (e.journal.plan[0].faults = 200)],
    [/messages were accepted/, (e) => (e.journal.plan[0].messages = 100_000)],
  ],
};
