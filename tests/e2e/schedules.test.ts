// Schedules, reminders and loops, on two schedulers. Time passes by moving rows back in SQL.

import { CronExpressionParser } from 'cron-parser';
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { callTools, Gate, refuse, say } from '../fakes/scripts.ts';
import { ringAlarm } from '../support/alarm.ts';
import { useBots } from '../support/bots.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range } from '../support/fixtures.ts';
import { seededRandom } from '../support/random.ts';
import { useStack } from '../support/stack.ts';
import { decide, pendingApproval, runTool, startTools, viaUseTool } from '../support/tools.ts';

const HOUR = 3600;
const CATCH_UP_MS = 50;
const ZONES = ['UTC', 'Europe/Berlin', 'America/New_York', 'Asia/Kathmandu', 'Australia/Sydney'];

function randomCron(pick: (bound: number) => number) {
  function field(min: number, max: number, names: string[] = []) {
    const low = min + pick(max - min);
    const high = low + 1 + pick(max - low);
    const [from, to] = [low, high].map((n) => (pick(2) && names[n - min]) || n);
    const step = 2 + pick(4);
    return ['*', '*', `*/${step}`, from, `${from},${to}`, `${from}-${to}`, `${from}-${to}/${step}`][pick(7)];
  }
  const months = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
  const weekdays = 'mon tue wed thu fri sat'.split(' ');
  const days = [field(1, 28), field(1, 7, weekdays)].map(String);
  const isAmbiguous = !days.includes('*') && days.some((text) => text.startsWith('*'));
  return [field(0, 59), field(0, 23), days[0], field(1, 12, months), isAmbiguous ? '*' : days[1]].join(' ');
}

function changesClocksNear(timeZone: string, time: number) {
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  const offset = (days: number) => format.format(time + days * 86_400_000).split(' ').at(-1);
  return offset(-1) !== offset(1);
}

describe('schedules', () => {
  const stack = useStack({
    env: { COVEY_SCHEDULER_COPIES: '2', COVEY_CATCH_UP_MS: String(CATCH_UP_MS), COVEY_RETRY_MS: '1' },
  });
  const newBot = useBots(stack);

  const preview = (query: Record<string, string>) => `/api/schedules/preview?${new URLSearchParams(query)}`;

  function follow(id: string, owner = stack.admin) {
    const path = `/api/schedules/${id}`;
    const history = async () => (await owner.list(`${path}/history`)).reverse();
    return {
      ...{ id, path, history },
      read: () => owner.get(path),
      act: (verb: string, status = 200) => owner.expect(status, 'POST', `${path}/${verb}`),
      async until(check: (history) => unknown) {
        await eventually(async () => check(await history()), check.toString());
        return history();
      },
    };
  }

  async function hourly(agent: { id: string }, fields = {}, owner = stack.admin) {
    const input = { agent_id: agent.id, prompt: 'Report.', every_seconds: HOUR, ...fields };
    return follow((await owner.create('/api/schedules', input)).id, owner);
  }

  /** Leaves the rows as they would be had the schedulers been away for so long. */
  async function pass(seconds: number, ...schedules: { id: string }[]) {
    await stack.sql(
      `UPDATE schedules SET starts_at = starts_at - $2::interval, ends_at = ends_at - $2::interval,
       due_at = due_at - $2::interval, next_at = next_at - $2::interval WHERE id = ANY ($1)`,
      schedules.map(({ id }) => id),
      `${seconds} s`,
    );
    await ringAlarm(stack);
  }

  const brief = (history) => history.map(({ outcome, count }) => `${outcome} ${count}`);
  const done = (count: number) => (history) => history.filter(({ run_status }) => run_status === 'completed').length >= count;

  it("counts no call that the team's or a project's budget covers towards $5 a day", async () => {
    const owner = await newPerson(stack);
    const models = [{ id: 'fake-1', input_usd_per_mtok: 10_000, output_usd_per_mtok: 0 }];
    const { agent, provider } = await newScene(stack, { owner, provider: { models }, script: say('Fine.') });
    const project_id = (await owner.create('/api/projects', { name: 'Capped' })).id;
    const schedule = await hourly(agent, { prompt: 'word '.repeat(1000), project_id }, owner);
    const open = 'SELECT FROM occurrences WHERE schedule_id = $1 AND next_at IS NOT NULL';
    let runs = 0;
    async function isOverUnder(scope: object) {
      const budget = await stack.admin.create('/api/budgets', { ...scope, period: 'day', usd: 10_000 });
      await pass(HOUR, schedule);
      await schedule.until(done(++runs));
      await eventually(async () => (await stack.sql(open, schedule.id)).length === 0);
      await stack.admin.delete(`/api/budgets/${budget.id}`);
      return (await stack.sql('SELECT FROM schedules WHERE id = $1 AND spent > 5e9', schedule.id)).length > 0;
    }
    assert.equal(await isOverUnder({ scope: 'team' }), false);
    assert.equal(await isOverUnder({ scope: 'project', scope_id: project_id }), false);

    await stack.sql("UPDATE providers SET owner_id = $2, visibility = 'private' WHERE id = $1", provider.id, owner.id);
    assert.equal(await isOverUnder({ scope: 'team' }), true);
  });

  describe('side by side', { concurrency: true }, () => {
    it('pauses after spending $5 in a day, unless a budget covers it', async () => {
      const owner = await newPerson(stack);
      const models = [{ id: 'fake-1', input_usd_per_mtok: 10_000, output_usd_per_mtok: 0 }];
      const scene = { owner, provider: { models }, script: say('Fine.') };
      const schedule = await hourly((await newScene(stack, scene)).agent, { prompt: 'word '.repeat(1000) }, owner);
      const counted = 'SELECT FROM schedules WHERE id = $1 AND spent > 5e9';
      async function overspend(runs: number) {
        await pass(HOUR, schedule);
        await schedule.until(done(runs));
        await eventually(async () => (await stack.sql(counted, schedule.id)).length);
      }
      await overspend(1);
      await pass(HOUR, schedule);
      await eventually(async () => (await schedule.read()).status === 'paused');
      assert.match((await owner.list('/api/notifications'))[0].text, /has paused. It has spent over \$5 today/);

      await schedule.act('resume');
      await overspend(2);
      await owner.create('/api/budgets', { scope: 'user', scope_id: owner.id, period: 'day', usd: 10_000 });
      await overspend(3);
    });

    it('counts a model with no price towards that, at a presumed one', async () => {
      const script = (call) => (call.say('Fine.'), call.finish({ input: 1_000_000, output: 1000 }));
      const { agent } = await newScene(stack, { provider: { models: [{ id: 'fake-1' }] }, script });
      const schedule = await hourly(agent);
      await pass(HOUR, schedule);
      await eventually(async () => (await stack.sql('SELECT FROM schedules WHERE id = $1 AND spent = 5025e6', schedule.id)).length);
      await pass(HOUR, schedule);
      await eventually(async () => (await schedule.read()).status === 'paused');
    });

    it('agrees with cron-parser, away from clock changes', async () => {
      const pick = seededRandom('cron');
      let compared = 0;
      for (let i = 0; i < 120; i++) {
        const [cron, time_zone] = [randomCron(pick), ZONES[pick(ZONES.length)]];
        const after = new Date(Date.UTC(2024, 0, 1) + pick(3e8) * 1000).toISOString();
        const ours = (await stack.admin.get(preview({ cron, time_zone, after }))).items.map(Date.parse);
        const theirs = CronExpressionParser.parse(cron, { currentDate: after, tz: time_zone }).take(5).map((time) => time.getTime());
        if ([...ours, ...theirs].some((time) => changesClocksNear(time_zone, time))) continue;
        assert.deepEqual(ours, theirs, `${cron} in ${time_zone} after ${after}`);
        compared++;
      }
      assert.ok(compared > 90, `Only ${compared} were compared`);
    });

    it('keeps to local time across clock changes, and fires a doubled or skipped time once', async () => {
      const { agent } = await newScene(stack);
      for (const [cron, after, expected] of [
        ['0 9 * * *', '2026-10-24T00:00Z', '10-24T07:00 10-25T08:00 10-26T08:00'],
        ['0 9 * * *', '2027-03-27T00:00Z', '03-27T08:00 03-28T07:00 03-29T07:00'],
        ['30 2 * * *', '2026-10-24T00:00Z', '10-24T00:30 10-25T00:30 10-26T01:30'],
        ['30 2 * * *', '2027-03-27T00:00Z', '03-27T01:30 03-28T01:00 03-29T00:30'],
        ['30 * * * *', '2026-10-25T00:00Z', '10-25T00:30 10-25T01:30 10-25T02:30'],
        ['30 * * * *', '2027-03-28T00:00Z', '03-28T00:30 03-28T01:30 03-28T02:30'],
      ]) {
        const { path } = await hourly(agent, { every_seconds: undefined, cron, time_zone: 'Europe/Berlin' });
        const { items } = await stack.admin.get(`${path}/preview?count=3&after=${after}`);
        assert.equal(items.map((time) => time.slice(5, 16)).join(' '), expected);
        await stack.admin.delete(path);
      }
    });

    it('names what is wrong with a timing', async () => {
      const { agent } = await newScene(stack);
      for (const [fields, cause] of [
        [{}, /exactly one/],
        [{ cron: '@daily', every_seconds: 5 }, /exactly one/],
        [{ cron: '0 25 * * *' }, /"25" as its hour/],
        [{ cron: '@daily', time_zone: 'Mars/Olympus' }, /time_zone/],
        [{ at: '2020-01-01T09:00' }, /has passed/],
      ] as const) {
        const input = { agent_id: agent.id, prompt: 'Report.', ...fields };
        assert.match(await stack.admin.refused(422, 'POST', '/api/schedules', input), cause);
      }
    });

    it('fires an interval without drift, each time with no history', async () => {
      const { agent, model } = await newScene(stack);
      const starts_at = new Date().toISOString();
      const schedule = await hourly(agent, { every_seconds: 1, starts_at, overlap: 'queue', missed: 'each' });
      const history = await schedule.until(done(2));
      await schedule.act('pause');
      assert.deepEqual(history.slice(0, 2).map(({ due_at }) => Date.parse(due_at) - Date.parse(starts_at)), [0, 1000]);
      assert.equal(model.calls[1].prompt.messages.length, 1);
    });

    it('records every missed occurrence, as its policy says', async () => {
      const { agent } = await newScene(stack);
      for (const [missed, seconds, expected] of [
        ['merge', HOUR + 120, ['run 1']],
        ['skip', HOUR + 120, ['skipped 1']],
        ['merge', 12 * HOUR + 120, ['merged 11', 'run 1']],
        ['skip', 12 * HOUR + 120, ['skipped 12']],
        ['each', 12 * HOUR + 120, ['skipped 2', ...range(10).map(() => 'run 1')]],
      ] as const) {
        const schedule = await hourly(agent, { missed });
        await pass(seconds, schedule);
        assert.deepEqual(brief(await schedule.until((history) => history.length)), expected);
      }
    });

    it('paces 30 schedules that are 12 hours late, and runs each once', async () => {
      const { agent } = await newScene(stack);
      const schedules = await Promise.all(range(30).map(() => hourly(agent)));
      const before = Date.now();
      await pass(12 * HOUR + 120, ...schedules);
      const times: number[] = [];
      for (const schedule of schedules) {
        const history = await schedule.until(done(1));
        assert.deepEqual(brief(history), ['merged 11', 'run 1']);
        times.push(Date.parse(history[1].created_at));
      }
      times.sort().forEach((time, i) => assert.ok(time >= before + (i - 1) * CATCH_UP_MS));
    });

    it('skips or queues behind a run that is still going', async () => {
      const gate = new Gate();
      const { agent } = await newScene(stack, { script: gate.hold() });
      const both = [await hourly(agent), await hourly(agent, { overlap: 'queue' })];
      for (const count of [1, 2, 3]) {
        await pass(HOUR, ...both);
        for (const schedule of both)
          await schedule.until((history) => history.reduce((sum, row) => sum + row.count, 0) === count);
      }
      gate.open();
      assert.deepEqual(brief(await both[0].until(done(1))), ['run 1', 'skipped 2']);
      await both[1].until(done(3));
    });

    it('runs now, pauses, resumes and changes, in a chat with its history', async () => {
      const { agent, chat, model } = await newScene(stack);
      await chat.ask('Earlier words.');
      const schedule = await hourly(agent, { chat_id: chat.id });
      assert.equal((await schedule.act('pause')).status, 'paused');
      await chat.ended((await schedule.act('run', 202)).run_id);
      assert.match(model.calls[1].texts.join(), /Earlier words.*Report/s);

      await pass(3 * HOUR, schedule);
      assert.equal((await schedule.act('resume')).status, 'active');
      assert.deepEqual(brief(await schedule.history()), ['run 1', 'skipped 3']);
      const changed = await stack.admin.patch(schedule.path, { cron: '0 9 29 feb *' });
      assert.match(changed.next_at, /-02-29T09:00/);
    });

    it('tells the owner once that runs fail, and pauses when the agent is gone', async () => {
      const ann = await newPerson(stack);
      const { agent } = await newScene(stack, { owner: ann, script: refuse(400) });
      const schedule = await hourly(agent, {}, ann);
      for (let i = 0; i < 3; i++) await schedule.act('run', 202);
      const open = 'SELECT FROM occurrences WHERE schedule_id = $1 AND next_at IS NOT NULL';
      await eventually(async () => (await stack.sql(open, schedule.id)).length === 0);
      assert.equal((await ann.list('/api/notifications')).length, 1);

      await ann.delete(`/api/agents/${agent.id}`);
      await pass(HOUR, schedule);
      await eventually(async () => (await schedule.read()).status === 'paused');
      assert.match((await schedule.read()).problem, /agent was deleted/);
    });

    it('fires the rest of a batch in which one row cannot run', async () => {
      const { agent } = await newScene(stack);
      const [bad, ...good] = await Promise.all(range(4).map(() => hourly(agent)));
      await stack.sql(`UPDATE schedules SET prompt = ' ' WHERE id = $1`, bad.id);
      await pass(HOUR, bad, ...good);
      assert.match((await bad.until((history) => history.length))[0].reason, /needs text/);
      assert.match((await bad.read()).problem, /needs text/);
      const news = await stack.admin.list('/api/notifications');
      assert.equal(news.filter(({ path }) => path === `/schedules/${bad.id}`).length, 1);
      for (const schedule of good) assert.deepEqual(brief(await schedule.until(done(1))), ['run 1']);
    });

    it("sets a reminder in the person's zone, and asks before anything that repeats", async () => {
      const ann = await newPerson(stack);
      await ann.patch('/api/me', { time_zone: 'Asia/Tokyo' });
      const scene = await newScene(stack, { owner: ann });
      await runTool(scene, 'remind', { text: 'Call the vet.', at: '2099-01-02T09:00' });
      assert.match(scene.model.calls[0].rawBody, /Sent .* Asia\/Tokyo/);
      const [{ id, at }] = await ann.list('/api/schedules');
      assert.equal(Date.parse(at), Date.parse('2099-01-02T00:00Z'));
      await pass((Date.parse(at) - Date.now()) / 1000, { id });
      await follow(id, ann).until(done(1));
      assert.match((await scene.chat.texts()).at(-1), /Call the vet/);
      assert.equal((await ann.list('/api/notifications'))[0].text, 'Reminder: Call the vet.');

      const runId = await startTools(scene, viaUseTool('schedules_create', { prompt: 'Report.', cron: '@yearly' }));
      await decide(scene.chat, await pendingApproval(scene.chat, runId), { allow: true });
      await scene.chat.ended(runId);
      const [{ chat_id, time_zone }] = await ann.list('/api/schedules');
      assert.deepEqual([chat_id, time_zone], [scene.chat.id, 'Asia/Tokyo']);
    });

    it('loops until it is stopped, or for seven days', async () => {
      const { agent, chat } = await newScene(stack);
      async function loopIn(place: Chat) {
        assert.match((await place.ask('/loop 2h30m check the build')).text, /Every 2 hours 30 minutes/);
        const loop = follow((await stack.admin.list(`/api/schedules?chat_id=${place.id}`))[0].id);
        await loop.until(done(1));
        return loop;
      }
      const stopped = await loopIn(chat);
      assert.equal((await chat.ask('/loop stop')).text, 'Stopped the loop.');
      assert.equal((await stopped.read()).status, 'completed');

      const expiring = await loopIn(await Chat.create(stack.admin, agent.id));
      await pass(8 * 24 * HOUR, expiring);
      assert.deepEqual(brief(await expiring.until(done(2))), ['run 1', 'merged 66', 'run 1']);
      assert.equal((await expiring.read()).status, 'completed');
    });

    it('delivers a reminder to the conversation that it was set in, even after /new', async () => {
      const bot = await newBot('slack');
      const [ann, sender] = [await newPerson(stack), bot.fake.person()];
      await bot.link(ann, sender);
      const dm = bot.fake.dm(sender);
      bot.model.next(callTools(['remind', { text: 'Stretch.', in_seconds: HOUR }]), say('Will do.'), say('Time to stretch.'));
      await bot.fake.say(dm, sender, 'Remind me to stretch.');
      await bot.hears(dm, /Will do/);
      await bot.fake.say(dm, sender, '/new');
      await bot.hears(dm, /new chat/);

      const reminder = follow((await ann.list('/api/schedules'))[0].id, ann);
      await pass(HOUR, reminder);
      await bot.hears(dm, /Time to stretch/);
      await reminder.until(([first]) => first.delivery === 'sent');
    });
  });

  it('lets nothing pile up under the emergency stop', async () => {
    const schedule = await hourly((await newScene(stack)).agent, { missed: 'each' });
    await stack.admin.expect(200, 'POST', '/api/stop', {});
    await pass(3 * HOUR, schedule);
    const history = await schedule.until((rows) => rows.length);
    await stack.admin.delete('/api/stop');
    assert.deepEqual(brief(history), ['skipped 3']);
    assert.match(history[0].reason, /emergency stop/);
  });
});
