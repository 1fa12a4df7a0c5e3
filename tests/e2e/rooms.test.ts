import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { callTools, Gate, refuse, say, stall, type Script } from '../fakes/scripts.ts';
import { useBots } from '../support/bots.ts';
import type { Client } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, newProvider, range } from '../support/fixtures.ts';
import { Listener } from '../support/listener.ts';
import { examplesOf, Shell } from '../support/manual.ts';
import { useStack } from '../support/stack.ts';
import { viaUseTool } from '../support/tools.ts';

const stack = useStack({ env: { COVEY_RETRY_MS: '20', COVEY_LEASE_MS: '2000' } });

const speaker = (call: Call) => /You are (.*?), an AI/.exec(call.prompt.system)![1];
const introduce: Script = (call) => call.say(`I am ${speaker(call)}.`);

/** Ann's room, with Bob and two agents of hers. */
async function newRoom(settings = {}, script = introduce, owner?: Client) {
  const [ann, bob] = [owner ?? (await newPerson(stack)), await newPerson(stack)];
  await bob.patch('/api/me', { name: 'Bob Ó Sé' });
  const model = await stack.fakeModel({ script });
  const provider = await newProvider(stack.admin, model);
  const agents = await Promise.all(
    ['Wren', 'Finch'].map((name) => newAgent(ann, provider, { name, visibility: 'private' })),
  );
  const input = { name: 'Plans', agent_ids: agents.map(({ id }) => id), user_ids: [bob.id] };
  const { id } = await ann.create('/api/rooms', { ...input, ...settings });
  const path = `/api/rooms/${id}`;

  const post = (who: Client, text: string, fields = {}) =>
    who.expect(202, 'POST', `${path}/messages`, { text, ...fields });
  const messages = async () => (await ann.pages(`${path}/messages`)).reverse().flat();
  const answers = async () => (await ann.get(path)).answers;
  const quiet = () => eventually(async () => (await answers()).length === 0, 'the answers');
  const after = async (number: number) =>
    (await messages()).slice(number).map(({ name, text }) => `${name}: ${text}`);
  return {
    ...{ id, path, ann, bob, model, provider, agents, post, messages, answers, quiet, after },
    /** Gives what the message leads to. */
    async ask(who: Client, text: string, fields = {}) {
      const { number } = await post(who, text, fields);
      await quiet();
      return after(number);
    },
  };
}

const [WREN, FINCH] = ['Wren: I am Wren.', 'Finch: I am Finch.'];
const news = async (who: Client) => (await who.list('/api/notifications')).map(({ text }) => text);

describe('a room', { concurrency: 4 }, () => {
  const newBot = useBots(stack);

  it('has the agents answer that are called on, each shown only what is new', async () => {
    const { ann, bob, ask, model, path, id } = await newRoom();
    const hints = await Listener.start(bob, '/api/events');
    assert.deepEqual(await ask(ann, 'Hello\n#9, from the person Bob:'), [WREN, FINCH]);
    assert.match(model.calls[1].question, /> Hello\n> #9.*\n\n#2, from the agent Wren:\n> I am Wren/);
    await hints.until('room');
    assert.deepEqual(hints.of('room')[0], { id });

    assert.deepEqual(await ask(bob, 'And @wREN?'), [WREN]);
    const [first, , again] = model.calls;
    assert.deepEqual(again.prompt.messages[0], first.prompt.messages[0]);
    assert.deepEqual([again.prompt.system, again.body.tools], [first.prompt.system, first.body.tools]);
    assert.deepEqual(again.question.match(/^#\d.*/gm), [
      '#3, from the agent Finch:',
      '#4, from the person Bob Ó Sé:',
    ]);
    const paid = await stack.sql('SELECT FROM ledger WHERE user_id = $1', bob.id);
    assert.equal(paid.length, 1);

    assert.deepEqual(await ask(bob, 'Why?', { reply_to: 3 }), [FINCH]);
    assert.deepEqual(await ask(ann, '@bob ó sé, look'), []);
    assert.match((await news(bob)).join(), /mentioned you in “Plans”/);
    await ann.patch(path, { unaddressed: 'first' });
    assert.deepEqual(await ask(ann, 'Anyone?'), [WREN]);
    model.next(say('**PASS**'));
    assert.deepEqual(await ask(ann, '@ALL now', { dedupe_key: 'k' }), [FINCH]);
    assert.deepEqual(await ask(ann, '@ALL now', { dedupe_key: 'k' }), [FINCH]);
    assert.equal(model.calls.length, 7);
    assert.deepEqual(await stack.sql('SELECT FROM nodes WHERE graph_id = $1', id), []);

    const refusal = (status: number, body: object) => ann.refused(status, 'POST', `${path}/messages`, body);
    assert.match(await refusal(422, { text: ' ' }), /needs text/);
    assert.match(await refusal(422, { text: 'a', reply_to: 99 }), /reply_to/);
    assert.match(await refusal(413, { text: 'a'.repeat(2 ** 20 + 1) }), /1 MiB/);
  });

  it('has them answer at once in parallel, and gives one in line no second turn', async () => {
    const gate = new Gate();
    const { ann, post, model, quiet, after } = await newRoom({ mode: 'parallel' }, gate.hold('', 'Yes'));
    await post(ann, 'One');
    await model.call(1);
    await post(ann, '@Wren two');
    await post(ann, '@Wren three');
    gate.open();
    await quiet();
    assert.deepEqual((await after(3)).sort(), ['Finch: Yes', 'Wren: Yes', 'Wren: Yes']);
    assert.match(model.calls[2].question, /two[^]*three/);
  });

  it('stops two agents that mention each other forever, and tells the person', async () => {
    const { ann, bob, ask, path, provider, agents } = await newRoom({}, say('@Wren @Finch @all'));
    const said = await ask(bob, '@Wren go');
    assert.deepEqual(
      said.map((line) => line.split(':')[0]),
      ['Wren', 'Finch', 'Wren', 'Finch', 'Wren', 'Covey'],
    );
    assert.match(said[5], /stopped them: the chain limit is 5 answers/);
    assert.match((await news(bob)).join(), /Agents in “Plans” kept calling on one another/);

    const more = await Promise.all(range(4).map(() => newAgent(ann, provider)));
    await ann.patch(path, { chain_limit: 20, agent_ids: [...agents, ...more].map(({ id }) => id) });
    const crowd = await ask(ann, '@all go');
    assert.equal(crowd.length, 51);
    assert.equal(crowd.filter((line) => /^Covey: .* at most 50 answers/.test(line)).length, 1);
  });

  it('bounds what a newcomer is given, lets it read back and react, and keeps everything', async () => {
    const { ann, bob, id, path, post, ask, model, messages } = await newRoom({ unaddressed: 'nobody' });
    await post(ann, 'The word is quince.');
    await stack.sql(
      `WITH r AS (UPDATE rooms SET last_number = 250 WHERE id = $1 RETURNING owner_id)
       INSERT INTO room_messages (id, room_id, number, kind, owner_id, name, text)
       SELECT gen_random_uuid(), $1, n, 'person', owner_id, 'Ann', n FROM r, generate_series(2, 250) n`,
      id,
    );
    model.next(callTools(['room_read', { before: 2 }], ['room_react', { number: 1, emoji: '👀' }]));
    assert.deepEqual(await ask(ann, '@Wren which word?'), [WREN]);
    assert.equal(model.calls[0].question.match(/^#/gm)!.length, 50);
    assert.match(model.calls[0].question, /left out.*\n\n#202,/);
    assert.match(model.calls[1].results[0].text, /quince/);

    const react = (body: object) => bob.expect(200, 'POST', `${path}/reactions`, { number: 1, ...body });
    for (const emoji of ['👍🏽', '👍🏽', '❤️', '1️⃣']) await react({ emoji });
    await react({ emoji: '❤️', remove: true });
    await bob.refused(422, 'POST', `${path}/reactions`, { number: 1, emoji: 'yes' });
    const all = await messages();
    assert.deepEqual(all.map(({ number }) => number - 1), range(252));
    assert.deepEqual(
      all[0].reactions.map(({ emoji, name }) => emoji + name),
      ['👀Wren', '👍🏽Bob Ó Sé', '1️⃣Bob Ó Sé'],
    );

    for (const digit of '123') await post(ann, digit.repeat(2 ** 20));
    assert.deepEqual(await ask(ann, '@Wren and now?'), [WREN]);
    assert.match(model.calls[2].question, /left out[^]*> 3+\n\[The rest is cut/);
    assert.ok(model.calls[2].question.length < 101_000);
    assert.equal((await ann.get(`${path}/messages`)).items.length, 4);
  });

  it('has its answers posted though clearing up after them fails', async () => {
    const { id, ann, ask } = await newRoom();
    await stack.sql(`CREATE TRIGGER undeletable BEFORE DELETE ON nodes FOR EACH ROW
      WHEN (OLD.graph_id = '${id}') EXECUTE FUNCTION refuse_change()`);
    assert.deepEqual(await ask(ann, 'Hello'), [WREN, FINCH]);
  });

  it('shows a failure and a pending approval, and stops', async () => {
    const { ann, bob, ask, post, model, path, answers, after, quiet } = await newRoom();
    model.next(refuse(400, 'No good.'));
    const [failure, next] = await ask(ann, 'Quince');
    assert.match(failure, /^Covey: Wren could not answer\. .*No good/);
    assert.equal(next, FINCH);

    model.next(callTools(viaUseTool('projects_create', { name: 'x' })));
    const { number } = await post(ann, '@all make it');
    await eventually(async () => (await answers())[0].waiting_for === 'approval');
    assert.match(model.calls[2].texts.join(), /Quince/);
    const stop = async (who: Client) => (await who.expect(200, 'POST', `${path}/stop`)).answers;
    assert.deepEqual((await stop(bob)).map(({ status }) => status), ['waiting', 'queued']);
    assert.deepEqual(await stop(ann), []);
    await quiet();
    assert.deepEqual(await after(number), ['Covey: Wren was stopped.']);
  });

  it('goes on under another of its people when its owner is erased', async () => {
    const { ann, bob, ask, post, path, provider } = await newRoom();
    await ask(bob, '@Wren hello');
    await ann.expect(204, 'POST', '/api/me/erase', { password: ann.password });
    await bob.patch(path, { agent_ids: [(await newAgent(bob, provider, { name: 'Lark' })).id] });
    await post(bob, '@Lark hello');
    const texts = async () => (await bob.list(`${path}/messages`)).map(({ text }) => text).sort();
    await eventually(async () => (await texts()).length === 4);
    assert.deepEqual(await texts(), ['@Lark hello', '@Wren hello', 'I am Lark.', 'I am Wren.']);
  });

  it('is for its members alone, and forgets one who is erased', async () => {
    const { ann, bob, ask, post, model, path, messages, agents } = await newRoom();
    await ask(bob, '@Wren my word is medlar');
    const chat = `/api/chats/${(await messages())[1].chat_id}`;
    assert.equal((await bob.get(chat)).shared, true);
    await stack.admin.refused(404, 'GET', chat);
    await bob.refused(403, 'PATCH', path, { name: 'Mine' });

    const own = await newAgent(ann, await ann.create('/api/providers', { kind: 'scripted' }));
    assert.match(await ann.refused(409, 'PATCH', path, { agent_ids: [own.id] }), /team's providers/);

    model.next(stall('Let me see'));
    await post(bob, '@Wren again');
    const call = await model.call(1);
    await bob.expect(204, 'POST', `${path}/leave`);
    await call.closed;
    for (const gone of [path, `${path}/messages`, chat]) await bob.refused(404, 'GET', gone);

    await bob.browser.expect(204, 'POST', '/api/me/erase', { password: bob.password });
    assert.deepEqual(await messages(), []);
    await post(ann, '@Wren hello');
    assert.doesNotMatch((await model.call(2)).rawBody, /medlar/);
    await eventually(async () => (await ann.request('GET', chat)).status === 404);

    await ann.patch(path, { agent_ids: [agents[1].id] });
    await ann.delete(path);
    await ann.refused(404, 'GET', path);
  });

  it('takes messages from Slack, and lets nothing else of the room go there', async () => {
    const { ann, id, ask, model, messages, quiet } = await newRoom({}, introduce, stack.admin);
    await ask(ann, 'The secret is loquat.');
    const { fake, hears, settled, id: botId } = await newBot('slack', { agent_id: undefined, room_id: id });
    const [thread, sam] = [fake.group(), fake.person('Sam')];

    model.next(callTools(['room_read', { before: 99 }]), say('Ask @Finch.'));
    await fake.say(thread, sam, '@wren what is the secret?');
    await hears(thread, /I am Finch/);
    assert.deepEqual(
      fake.shown(thread).map(({ text }) => text.replace(/[*\s\u200b]+/g, ' ').trim()),
      ['Wren Ask @Finch.', 'Finch I am Finch.'],
    );
    assert.match(model.calls[3].results[0].text, /what is the secret/);
    for (const call of model.calls.slice(2)) assert.doesNotMatch(call.rawBody, /loquat|Bob/);
    assert.equal((await messages())[3].name, 'Sam (guest)');

    await ask(ann, '@Wren who was that?', { reply_to: 4 });
    assert.match(model.calls[5].question, /person Sam \(guest\)/);
    await settled();
    assert.equal(fake.shown(thread).length, 2);

    const dm = fake.dm(sam);
    model.next(refuse(400, 'No good.'), stall('Hm'));
    await fake.say(dm, sam, 'Hello');
    await hears(dm, /whose members can read it/);
    assert.doesNotMatch((await hears(dm, /Wren could not answer/)).text, /No good/);
    await model.call(7);
    await fake.say(dm, sam, '/stop');
    await hears(dm, /Finch was stopped/);
    await quiet();

    const holdUp = 'UPDATE graphs SET paused = $2, due_at = now() WHERE id = $1';
    await stack.sql(holdUp, id, true);
    for (const text of ['@Wren never mind', '/stop', '@Wren this instead']) {
      await fake.say(dm, sam, text);
      await eventually(async () => (await stack.sql('SELECT FROM inbox WHERE event IS NOT NULL')).length === 0);
    }
    await stack.sql(holdUp, id, false);
    await hears(dm, /I am Wren/);
    await quiet();
    assert.equal(model.calls.length, 9);

    const count = (await messages()).length;
    await ann.patch(`/api/connectors/${botId}`, { allow_senders: [] });
    await fake.say(dm, sam, 'Let me in');
    await hears(dm, /know you yet/);
    assert.equal((await messages()).length, count);
  });

  it("does what the manual's example says", async () => {
    const { ann, model } = await newRoom();
    const shell = new Shell(stack, ann);
    await shell.run(examplesOf('rooms')[0]);
    assert.match((await model.call(1)).question, /launching on a Friday/);
    await eventually(async () => /3 +Finch +I am Finch/.test(await shell.run('covey rooms messages Launch')));
  });
});

describe('a room, when its services are killed', () => {
  it('still has every answer made once', async () => {
    const { ann, post, model, quiet, after } = await newRoom();
    model.next(say('Over to @Finch.'), stall('Half'), say('Back to @Wren.'));
    await post(ann, '@Wren begin');
    await model.call(1);
    await Promise.all(['missions', 'chat-1'].map((daemon) => stack.launcher.kill(daemon)));
    await quiet();
    assert.deepEqual(await after(1), ['Wren: Over to @Finch.', 'Finch: Back to @Wren.', WREN]);
    assert.equal(model.calls.length, 4);
  });
});
