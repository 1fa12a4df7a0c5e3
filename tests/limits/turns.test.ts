// The limits on a run's steps, replies and results, and on the skills that it is given.

import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { callTools, say, type ToolUse } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { packed, skillText } from '../support/skills.ts';
import { useStack } from '../support/stack.ts';
import { runTool, runTools, todo, viaUseTool } from '../support/tools.ts';
import { STUCK_MS } from './gauge.ts';
import { MIB, trialsOn, whole } from './trials.ts';

const stack = useStack();
const { holds } = trialsOn(stack);

/** Throws the run's error, if it has one. */
async function finish(chat: Chat) {
  const { run_id } = await chat.send('Go');
  await eventually(async () => (await chat.run(run_id)).finished_at, 'the run', STUCK_MS);
  const { error, steps } = await chat.run(run_id);
  if (error) throw new Error(`After ${steps} steps: ${error}`);
}

describe('a limit on a run', () => {
  async function takeSteps(count: number, use: (step: number) => ToolUse) {
    const { chat, model } = await newScene(stack);
    model.script = (call) =>
      model.calls.length > count ? call.say('Done.') : call.tool(...use(model.calls.length));
    await finish(chat);
    return model.calls;
  }

  holds(
    'its steps',
    [300, 3000],
    /limit of 300 steps/,
    (count) => takeSteps(count - 1, (i) => todo(`${i}`)),
    { cpuMs: 8000, overCpuMs: 8000 },
  );

  holds(
    'a reply',
    [4 * MIB, 40 * MIB],
    /limit of 4 MiB/,
    async (size) => {
      const script = say(...Array(size / MIB).fill('a'.repeat(MIB)));
      const { chat } = await newScene(stack, { script });
      await finish(chat);
      whole((await chat.texts())[1].length, size);
    },
    { mib: 100 },
  );

  holds(
    "a reply's calls",
    [512, 5120],
    /limit of 512 tool calls/,
    async (count) => {
      const { chat, model } = await newScene(stack);
      model.next(callTools(...range(count).map((i) => todo(`${i}`))));
      await finish(chat);
      whole(model.calls[1].results.length, count);
    },
    { cpuMs: 5000 },
  );

  const shows = (contextTokens: number) => async (size: number) => {
    const scene = await newScene(stack, { contextTokens });
    await runTool(scene, 'shell', { command: `head -c ${size} /dev/zero | tr '\\0' Q` });
    const { question } = scene.model.calls[1];
    whole(question.match(/Q{9,}/g)!.join('').length, size, question.includes('read_output'));
  };

  holds('a result', [32_000, 3_200_000], /Cut at 3[12]\d{3}\./, shows(1_000_000));
  holds('a result in a small window', [12_000, 1_200_000], /Cut at 1[12]\d{3}\./, shows(10_000));

  holds('replies that are cut off in a call', [2, 20], /After 3 steps/, async (count) => {
    const { chat, model } = await newScene(stack);
    for (const i of range(count))
      model.next((call) => {
        call.tool('write_todos', `{"items": [${i}`);
        call.finish({ truncated: true });
      });
    await finish(chat);
  });

  /** Each is warned of after its first count of steps, and stopped at its second. */
  const CIRCLES: [RegExp, number, number, (step: number) => ToolUse][] = [
    [/the same call with the same result/, 3, 6, () => todo('a')],
    [/repeated the same call[^ ]/, 12, 15, () => ['shell', { command: 'date +%N' }]],
    [/does not change/, 4, 8, () => viaUseTool('list_workers')],
    [/back and forth/, 5, 10, (i) => todo(`${i % 2}`)],
    [/failing call/, 4, 5, (i) => [`missing_${i}`]],
    [/same result from call after call/, 6, 8, (i) => ['shell', { command: `seq 50 # ${i}` }]],
    [/without learning/, 15, 28, (i) => ['shell', { command: `seq ${50 + (i % 4)} # ${i}` }]],
  ];

  for (const [pattern, warned, stopped, use] of CIRCLES)
    holds(
      `going in circles: ${pattern.source}`,
      [stopped - 1, 10 * stopped],
      RegExp(`After ${stopped} steps.*${pattern.source}`),
      async (count) => {
        const calls = await takeSteps(count, use);
        assert.equal(
          calls.findIndex(({ question }) => question.includes('Warning')),
          warned,
        );
      },
    );
});

describe('a limit on skills', () => {
  async function withSkills(count: number, about?: string) {
    const owner = await newPerson(stack);
    const names = range(count).map((i) => `s${i}`);
    const files = names.flatMap((name) => [
      [`${name}/SKILL.md`, skillText(name, 'Do it.', about)],
      [`${name}/file`, name],
    ]);
    await owner.create('/api/skills/import?name=a', packed(Object.fromEntries(files)));
    return { owner, names, ...(await newScene(stack, { owner })) };
  }

  async function promptWith(...args: Parameters<typeof withSkills>) {
    const { chat, model } = await withSkills(...args);
    await chat.ask('Hello');
    return model.calls[0].prompt.system;
  }

  holds(
    'those that a prompt names',
    [24, 500],
    /Cut at 24\./,
    async (count) => {
      const prompt = await promptWith(count);
      assert.match(prompt, /finds more/);
      whole(prompt.match(/^- s\d+:/gm)!.length, count);
    },
    { cpuMs: 5000, overCpuMs: 5000 },
  );

  holds('a description in a prompt', [250, 1024], /Cut at 250\./, async (length) =>
    whole(/語+/.exec(await promptWith(1, '語'.repeat(length)))![0].length, length),
  );

  holds('a description', [1024, 10_000], /Cut at 102[34]\./, async (length) => {
    const text = skillText(unique('a'), 'Do it.', '語'.repeat(length));
    const { description } = await (await newPerson(stack)).create('/api/skills', { text });
    whole(/語+/.exec(description)![0].length, length);
  });

  holds("a file's levels", [16, 1600], /16/, (depth) => {
    const about = `a\nmore: ${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}`;
    return stack.admin.create('/api/skills', { text: skillText(unique('a'), 'Do it.', about) });
  });

  holds('those that are mounted', [32, 100], /Cut at 32\./, async (count) => {
    const scene = await withSkills(count);
    await runTools(scene, ...scene.names.map((name) => viaUseTool('use_skill', { name })));
    const { text } = await runTool(scene, 'shell', { command: 'cat /skills/*/file' });
    whole(text.match(/s\d+/g).length, count);
  });

  holds("a draft's source", [10, 100], /Cut at 1[01]\./, async (count) => {
    const { chat, model } = await newScene(stack, { script: say('Done.') });
    for (const i of range(count)) await chat.ask(`Step${i} `.padEnd(3950, 'a '));
    model.next(say(skillText(unique('a'))));
    await stack.admin.create('/api/skills/draft', { chat_id: chat.id });
    const { question } = model.calls.at(-1)!;
    assert.match(question, RegExp(`Step${count - 1} `));
    whole(question.match(/Step\d/g)!.length, count);
  });
});
