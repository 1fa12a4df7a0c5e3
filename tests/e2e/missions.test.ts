// Missions: turn after turn, within their caps, through restarts, to exactly one final report.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { callTools, Gate, refuse, say, type Script } from '../fakes/scripts.ts';
import { useBots } from '../support/bots.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import { viaUseTool } from '../support/tools.ts';

const milestone = (text: string) => callTools(['mission_milestone', { text }]);
const claim = (text = 'It is done.') => callTools(['mission_complete', { text }]);

/** Every turn records one milestone, and says so. */
const diligent: Script = (call: Call) =>
  call.prompt.messages.at(-1)!.role === 'tool'
    ? call.say('Onward.')
    : milestone(unique('step'))(call);

describe('missions', () => {
  const env = { COVEY_MISSIONS_COPIES: '2', COVEY_LEASE_MS: '1200', COVEY_RETRY_MS: '1' };
  const stack = useStack({ env });
  const newBot = useBots(stack);

  function follow(id: string, owner = stack.admin) {
    const path = `/api/missions/${id}`;
    const read = () => owner.get(path);
    return {
      path,
      read,
      reports: async () => (await owner.pages(`${path}/reports`)).flat(),
      milestones: async () => (await owner.pages(`${path}/milestones`)).flat(),
      act: (verb: string, status = 200) => owner.expect(status, 'POST', `${path}/${verb}`),
      async reaches(status: string) {
        await eventually(async () => (await read()).status === status, `a mission to be ${status}`);
        return read();
      },
    };
  }

  async function launch(fields: object, script?: Script, ...first: Script[]) {
    const scene = await newScene(stack, { script });
    scene.model.next(...first);
    const input = { agent_id: scene.agent.id, goal: 'Do the thing.', ...fields };
    const { id, chat_id } = await stack.admin.create('/api/missions', input);
    return { ...scene, id, root: new Chat(stack.admin, chat_id), mission: follow(id) };
  }

  const finals = async (mission) => (await mission.reports()).filter(({ final }) => final);
  const openRuns = (id: string) =>
    stack.sql('SELECT FROM runs WHERE origin_id = $1 AND finished_at IS NULL', id);

  describe('side by side', { concurrency: true }, () => {
    it('stops at $20 by default, and counts an unpriced model at a presumed price', async () => {
      async function onModel(prices: object, script: Script, fields = {}) {
        const provider = { models: [{ id: 'fake-1', ...prices }] };
        const { agent } = await newScene(stack, { script, provider });
        const input = { agent_id: agent.id, goal: 'Do the thing.', ...fields };
        return follow((await stack.admin.create('/api/missions', input)).id);
      }
      const dear = await onModel({ input_usd_per_mtok: 500, output_usd_per_mtok: 0 }, diligent);
      const { budget, used } = await dear.reaches('budget_exhausted');
      assert.equal(budget.usd, 20);
      assert.ok(used.usd > 0 && used.usd <= 20 && used.turns < 50, JSON.stringify(used));

      await (await onModel({}, claim())).reaches('completed');
      // Its one call is presumed to have cost all but a little of the $20.
      const unpriced = await onModel({}, (call) => (diligent(call), call.finish({ input: 0, output: 799_990 })));
      assert.match((await unpriced.reaches('budget_exhausted')).reason, /counting fake-1 at a presumed price/);
      const chosen = await onModel({}, claim(), { budget: { usd: 20 } });
      assert.match((await chosen.reaches('paused')).reason, /no known price/);
    });

    for (const [measure, cap] of Object.entries({
      usd: 0.05,
      tokens: 30_000,
      turns: 3,
      seconds: 1,
    }))
      it(`stops at a cap on ${measure}, reports once, and resumes when that is raised`, async () => {
        const { id, mission, model, root } = await launch({ budget: { [measure]: cap } }, diligent);
        const { used } = await mission.reaches('budget_exhausted');
        assert.ok(
          used[measure] > 0 && (measure === 'seconds' || used[measure] <= cap),
          JSON.stringify(used),
        );
        assert.deepEqual(await openRuns(id), []);
        assert.match((await finals(mission))[0].text, /reached a cap.*Cost: \$.*Turns: \d/s);
        assert.match(
          await stack.admin.refused(409, 'POST', `${mission.path}/start`),
          RegExp(`cap on ${measure}.*Raise`),
        );

        await eventually(
          async () =>
            (await stack.sql("SELECT FROM reservations WHERE estimate->>'mission_id' = $1", id))
              .length === 0,
        );
        const before = (await mission.read()).used;
        model.next(say('Still here.'));
        await root.ask('Are you there?');
        assert.deepEqual((await mission.read()).used, before);
        assert.equal((await finals(mission)).length, 1);

        model.next(claim(), say('Bye.'));
        await stack.admin.patch(mission.path, { budget: { [measure]: cap * 100 } });
        await mission.act('start');
        await mission.reaches('completed');
        await mission.act('start', 409);
      });

    it('completes only when a separate evaluation agrees, which cannot write', async () => {
      const { mission, model } = await launch(
        { criteria: 'There is a poem.' },
        undefined,
        ...[claim('Trust me.'), say('A private aside.')],
        ...[
          callTools(['write_file', { path: 'poem', content: 'x' }]),
          say('VERDICT: MET would be wrong. No poem.\nVERDICT: NOT MET'),
        ],
        ...[claim('Now there is.'), say('Bye.'), say('Good.\n\n**Verdict: met**')],
      );
      await mission.reaches('completed');
      assert.equal(model.calls.length, 7);
      assert.match(model.calls[2].texts.join(), /^Evaluate.*There is a poem.*\n> Trust me/s);
      assert.doesNotMatch(model.calls[2].texts.join(), /private aside/);
      assert.match(model.calls[3].texts.at(-1)!, /turned off/);
      assert.match(model.calls[4].question, /Do the thing.*turned down.*No poem/s);
      assert.doesNotMatch(model.calls[4].texts.join(), /Evaluate someone/);
      assert.match((await finals(mission))[0].text, /is complete.*Now there is/s);
    });

    it('runs its check command in its folder, and tells the agent what that said', async () => {
      const name = unique('file');
      const { mission, model } = await launch(
        { check_command: `cat ${name}` },
        undefined,
        ...[
          claim(),
          say('Bye.'),
          callTools(['write_file', { path: name, content: 'x' }]),
          claim(),
          say('Bye.'),
        ],
      );
      await mission.reaches('completed');
      assert.match(model.calls[2].question, /exited with 1.*No such file/s);
    });

    it('backs off after five idle turns, asks its owner once, and goes on with the answer', async () => {
      const { id, mission, model, root } = await launch({}, say('Thinking about it.'));
      assert.match((await mission.reaches('paused')).reason, /without doing anything/);
      assert.equal(model.calls.length, 8);
      const told = (await stack.admin.list('/api/notifications?limit=200')).filter(({ path }) =>
        path.endsWith(id),
      );
      assert.equal(told.length, 1);
      const pauses = await stack.sql(
        `SELECT FROM runs r JOIN runs p ON p.origin_id = r.origin_id AND p.turn < r.turn
         WHERE r.origin_id = $1 GROUP BY r.id
         HAVING r.created_at - max(p.finished_at) >= interval '50 ms'`,
        id,
      );
      assert.ok(pauses.length >= 3);

      model.next(say('I see.'), claim(), say('Bye.'));
      await root.send('Just finish.');
      await mission.reaches('completed');
    });

    it('says why its last turn failed while it waits to try again', async () => {
      const { mission, id } = await launch({}, refuse(401));
      await mission.reaches('paused');
      await stack.sql(
        `UPDATE missions SET status = 'running', failures = 1, next_at = now() + interval '1 h'
         WHERE id = $1`,
        id,
      );
      assert.match((await mission.read()).reason, /it will try again\. .*key/);
    });

    it('pauses after repeated failure, and fails when the agent gives up', async () => {
      const broken = await launch({}, refuse(401));
      assert.match((await broken.mission.reaches('paused')).reason, /failed 5 times/);
      const hopeless = await launch(
        {},
        undefined,
        callTools(['mission_fail', { text: 'No such thing.' }]),
        say('Sorry.'),
      );
      assert.equal((await hopeless.mission.reaches('failed')).reason, 'No such thing.');
      assert.equal((await finals(hopeless.mission)).length, 1);
    });

    it('waits when the agent asks to, reports meanwhile at no cost, and can be paused and cancelled', async () => {
      const { id, mission, model } = await launch(
        { report_seconds: 1 },
        undefined,
        milestone('Halfway.'),
        callTools(viaUseTool('wait', { seconds: 3600 })),
      );
      await eventually(
        async () => (await mission.reports()).length >= 2 && model.calls.length === 2,
      );
      await eventually(async () =>
        (await mission.reports()).some(({ text }) => /Halfway/.test(text)),
      );
      assert.equal((await mission.act('pause')).status, 'paused');
      assert.deepEqual(await openRuns(id), []);
      await mission.act('cancel');

      const reports = await mission.reports();
      assert.equal(reports.filter(({ text, final }) => !final && /- Halfway/.test(text)).length, 1);
      assert.deepEqual(
        [reports.at(-1).final, (await finals(mission)).length, model.calls.length],
        [true, 1, 2],
      );
    });

    it('loses no milestone or cent to writes at the same time', async () => {
      const notes = range(40).map((i) => `note ${i}`);
      const many = callTools(
        ...notes.map((text) => ['mission_milestone', { text }] as [string, object]),
      );
      const raised = new Gate(); // a mission that has ended would refuse its new caps
      const { id, mission } = await launch(
        { budget: { usd: 5 }, draft: true },
        undefined,
        many,
        (call) => raised.opened.then(() => claim()(call)),
        say('Bye.'),
      );
      assert.equal((await mission.read()).status, 'draft');
      await mission.act('start');
      await Promise.all(
        range(20).map((i) => stack.admin.patch(mission.path, { budget: { usd: 6 + i, tokens: 1e6 + i } })),
      );
      raised.open();

      const { used } = await mission.reaches('completed');
      assert.deepEqual(
        (await mission.milestones())
          .filter(({ kind }) => kind === 'progress')
          .map(({ text }) => text),
        notes,
      );
      const spent = await stack.sql(
        'SELECT spent::float8 FROM budgets WHERE mission_id = $1 ORDER BY unit',
        id,
      );
      assert.deepEqual(
        spent.map((row) => row.spent),
        [Math.round(used.usd * 1e9), used.tokens],
      );
      assert.equal((await stack.admin.list(`${mission.path}/burn`)).at(-1).tokens, used.tokens);
    });

    it('starts from /goal on a chat platform, which gets the report and none of the chatter', async () => {
      const bot = await newBot('slack');
      const [ann, sender, guest] = [await newPerson(stack), bot.fake.person(), bot.fake.person()];
      await bot.link(ann, sender);
      const dm = bot.fake.dm(sender);
      bot.model.next(claim('The haiku is written.'), say('Chatter.'), say('VERDICT: MET'));
      await bot.fake.say(dm, sender, '/goal Write a haiku');
      await bot.hears(dm, /capped at \$20, 50 turns and 24 hours/);
      await bot.hears(dm, /is complete.*The haiku is written/s);
      assert.doesNotMatch(
        bot.fake
          .shown(dm)
          .map(({ text }) => text)
          .join(),
        /Chatter|VERDICT/,
      );
      assert.doesNotMatch(bot.model.calls[0].texts.join(), /\/goal|now has a mission/);
      assert.equal((await ann.list('/api/missions'))[0].goal, 'Write a haiku');

      // Once the link is undone, those direct messages may be someone else's.
      const [{ id: conversation_id }] = await ann.list('/api/conversations');
      const later = await ann.create('/api/missions', {
        agent_id: (await newAgent(ann, bot.provider)).id,
        goal: 'A secret',
        conversation_id,
        draft: true,
      });
      await ann.delete(`/api/identities/${(await ann.list('/api/identities'))[0].id}`);
      const deliveries = (await bot.deliveries()).length;
      bot.model.next(claim(), say('Bye.'));
      await follow(later.id, ann).act('start');
      await follow(later.id, ann).reaches('completed');
      assert.equal((await bot.deliveries()).length, deliveries);

      await bot.fake.say(bot.fake.dm(guest), guest, '/goal Spend it all');
      await bot.hears(bot.fake.dm(guest), /needs a Covey account/);
    });

    it('says what it is waiting for, and is cancelled by /goal stop', async () => {
      const { mission, root } = await launch(
        {},
        undefined,
        callTools(['wait', { seconds: 3600, reason: 'Tea' }]),
      );
      await eventually(async () =>
        /waiting until \d{4}-.* UTC/.test((await mission.read()).reason),
      );
      await root.send('/goal Stop');
      await mission.reaches('cancelled');
      assert.equal((await finals(mission)).length, 1);

      await root.send('/goal stop');
      assert.equal((await stack.admin.list(`/api/missions?chat_id=${root.id}`)).length, 1);
    });

    it('lets no mission start another, or be left with no cap', async () => {
      const scene = await newScene(stack, { agent: { tools: { missions_create: 'allow' } } });
      const input = { agent_id: scene.agent.id, goal: 'Multiply.' };
      scene.model.next(callTools(viaUseTool('missions_create', input)), say('Oh.'));
      const mission = follow(
        (await stack.admin.create('/api/missions', { ...input, budget: { turns: 1 } })).id,
      );
      await mission.reaches('budget_exhausted');
      assert.match(scene.model.calls[1].texts.at(-1)!, /Only a person/);
      assert.match(
        await stack.admin.refused(422, 'PATCH', mission.path, { budget: { turns: null } }),
        /at least one cap/,
      );
    });

    it("runs no check in another's chat once its owner may not take part there", async () => {
      const [{ model, chat }, bob] = [await newScene(stack), await newPerson(stack)];
      await share(stack.admin, { chat_id: chat.id }, bob, 'participate');
      model.next(claim(), new Gate().hold());
      await new Chat(bob, chat.id).send('/goal Look around');
      await model.call(1);
      const mission = follow((await bob.list('/api/missions'))[0].id, bob);
      await mission.act('pause');

      await share(stack.admin, { chat_id: chat.id }, bob, 'none');
      await bob.patch(mission.path, { check_command: 'ls' });
      await mission.act('start');
      assert.match((await mission.reaches('paused')).reason, /no longer take part/);
    });

    it('stops working in a group once its owner is no longer linked there', async () => {
      const bot = await newBot('slack');
      const [ann, sender, gate] = [await newPerson(stack), bot.fake.person(), new Gate()];
      await bot.link(ann, sender);
      bot.model.next(say('One.'), gate.hold());
      await bot.fake.say(bot.fake.group(), sender, '/goal Count', { mention: true });
      await bot.model.call(1);
      await ann.delete(`/api/identities/${(await ann.list('/api/identities'))[0].id}`);
      gate.open();
      const mission = follow((await ann.list('/api/missions'))[0].id, ann);
      assert.match((await mission.reaches('paused')).reason, /no longer take part/);
      assert.equal(bot.model.calls.length, 2);
    });

    it('checks a claim afresh if its criteria change meanwhile', async () => {
      const gate = new Gate();
      const { mission, model } = await launch(
        { criteria: 'One poem.', budget: { turns: 1 } },
        undefined,
        ...[claim(), say('Bye.'), gate.hold('', 'VERDICT: MET'), say('VERDICT: NOT MET')],
      );
      await model.call(2);
      await stack.admin.patch(mission.path, { criteria: 'Two poems.' });
      gate.open();
      await mission.reaches('budget_exhausted');
      assert.match(model.calls[3].question, /Two poems/);
    });

    it('does not take a refusal that it got past for its cap', async () => {
      const gate = new Gate();
      const budget = { usd: 5, turns: 1 };
      const { id, mission, model } = await launch({ budget }, undefined, gate.hold());
      await model.call(0);
      // As when its first model is too dear, and this is the next.
      await stack.sql('UPDATE budgets SET refused = true WHERE mission_id = $1', id);
      gate.open();
      await mission.reaches('budget_exhausted');
      await stack.admin.patch(mission.path, { budget: { turns: 2 } });
      await mission.act('start');
    });

    it('reports at its cap on turns, and keeps its feedback, though those turns fail', async () => {
      const { mission, model } = await launch(
        { criteria: 'A poem.', budget: { turns: 6 } },
        refuse(401),
        ...[claim(), say('Bye.'), say('It does not rhyme.')],
      );
      await mission.reaches('budget_exhausted');
      assert.equal((await finals(mission)).length, 1);
      assert.match(model.calls.at(-1)!.texts.at(-1)!, /turn 6 (?!.*turn \d).*does not rhyme/s);
    });

    it('refuses /goal with a file, which the agent would never see', async () => {
      const { chat } = await newScene(stack);
      const { id } = await stack.admin.upload('notes.txt', 'Some notes.');
      const message = { text: '/goal Sum these up', attachment_ids: [id] };
      assert.match(
        await stack.admin.refused(422, 'POST', `/api/chats/${chat.id}/messages`, message),
        /Send the file first/,
      );
    });

    it('offers templates that can be saved as they are', async () => {
      const { agent } = await newScene(stack);
      const templates = await stack.admin.list('/api/mission-templates');
      assert.ok(templates.length >= 4);
      for (const template of templates)
        await stack.admin.create('/api/missions', { ...template, agent_id: agent.id, draft: true });
    });
  });

  it('keeps its lease while its run is written to without a pause', async () => {
    await stack.sql(`CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN PERFORM pg_sleep(0.1); RETURN NULL; END';
      CREATE TRIGGER dawdle AFTER UPDATE OF version ON runs EXECUTE FUNCTION dawdle()`);
    const notes = range(16).map((i) => ['mission_milestone', { text: `${i}` }] as [string, object]);
    const { mission, root } = await launch(
      {},
      undefined,
      callTools(...notes),
      claim(),
      say('Bye.'),
    );
    await mission.reaches('completed');
    await stack.sql('DROP FUNCTION dawdle CASCADE');
    const [{ id }] = await stack.sql('SELECT id FROM runs WHERE chat_id = $1', root.id);
    assert.ok(!stack.logs().includes(`run ${id} lost its worker`));
  });

  it('pauses under the emergency stop for autonomous runs', async () => {
    const { mission, model, chat } = await launch({}, undefined, new Gate().hold());
    await model.call(0);
    await stack.admin.expect(200, 'POST', '/api/stop', { scope: 'autonomous' });
    assert.match((await mission.reaches('paused')).reason, /emergency stop/);
    await mission.act('start', 409);
    await chat.ask('People can still talk');
    await stack.admin.delete('/api/stop');
  });

  it('carries on through the death of every service, and then a restart', async () => {
    const slow: Script = async (call) => {
      await new Promise((resolve) => setTimeout(resolve, 30));
      diligent(call);
    };
    const { id, mission } = await launch({ budget: { turns: 1000 } }, slow);
    const movesOn = async () => {
      const turns = async () => (await mission.read()).used.turns;
      const before = await eventually(turns);
      await eventually(async () => (await turns()) >= before + 2);
    };
    await movesOn();
    const daemons = [
      'missions',
      'missions-2',
      'chat-1',
      'scheduler',
      'storage',
      'connectors-1',
      'sandbox',
      'redis',
    ];
    await Promise.all(daemons.map((daemon) => stack.launcher.kill(daemon)));
    await movesOn();
    await stack.restart();
    await movesOn();

    const { used } = await mission.act('cancel');
    assert.equal((await stack.sql('SELECT FROM runs WHERE origin_id = $1', id)).length, used.turns);
    assert.equal((await finals(mission)).length, 1);
  });
});
