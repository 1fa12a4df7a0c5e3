// The limits at which something is cut on its way to a model, a hook or a terminal. Each says so.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { after, before, describe, it } from 'node:test';
import { FakeMcpHttp } from '../fakes/mcp.ts';
import { callTools, say, type ToolUse } from '../fakes/scripts.ts';
import { FakeVendor } from '../fakes/vendor.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { newCodeProject } from '../support/code.ts';
import { newCodingScene, steps } from '../support/coding.ts';
import { eventually } from '../support/eventually.ts';
import { install, newPackage } from '../support/extensions.ts';
import { PNG } from '../support/files.ts';
import { newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { addServer } from '../support/mcp.ts';
import { newRelayScene, RELAY_URL } from '../support/relay.ts';
import { commandProcesses, runInside, SANDBOX_KEY } from '../support/sandbox.ts';
import { useStack } from '../support/stack.ts';
import { runTools, viaUseTool } from '../support/tools.ts';
import { KIB, MIB, trialsOn, whole } from './trials.ts';

const countOf = (piece: string, text: string) => text.split(piece).length - 1;
const longestRun = (text: string) =>
  Math.max(0, ...(text.match(/q+/g) ?? []).map((run) => run.length));

describe('a limit that cuts', () => {
  const stack = useStack({
    env: { COVEY_SANDBOX_KEY: SANDBOX_KEY, COVEY_DRAIN_MS: '100', COVEY_RETRY_MS: '10' },
  });
  const { holds, get, post } = trialsOn(stack);
  let scene: Awaited<ReturnType<typeof newScene>>;

  before(async () => {
    scene = await newScene(stack, { script: say('Done.') });
  });

  /** A chat in a project that the script has filled. */
  async function newFolder(script: string) {
    const project = await newCodeProject(stack, 'a');
    assert.equal((await runInside(stack, project.id, script)).exit_code, 0);
    const chat = await Chat.create(stack.admin, scene.agent.id, { project_id: project.id });
    async function use(call: ToolUse) {
      const [result] = await runTools({ ...scene, chat }, call);
      assert.ok(!result.is_error, result.text);
      const { text } = await stack.admin.request('GET', `/api/messages/${result.id}/text`);
      return { ...result, text };
    }
    return { ...project, chat, use };
  }

  const letters = (size: number) => `head -c ${size} /dev/zero | tr '\\0' q`;

  describe('in files', () => {
    holds("a project's instructions", [32 * KIB, 40 * MIB], /Cut at 32768\./, async (size) => {
      const { chat } = await newFolder(`yes qqqqqqq | head -c ${size} >AGENTS.md`);
      await chat.ask('Hello');
      const { system } = scene.model.calls.at(-1)!.prompt;
      whole(8 * countOf('qqqqqqq', system), size, system.includes('It goes on'));
    });

    holds('instructions of one line', [32 * KIB, 40 * MIB], /Cut at 32768\./, async (size) => {
      const { chat } = await newFolder(`${letters(size)} >AGENTS.md`);
      await chat.ask('Hello');
      const { system } = scene.model.calls.at(-1)!.prompt;
      whole(longestRun(system), size, system.includes('It goes on'));
    });

    holds('a line that is read', [MIB, 40 * MIB], /Cut at 1048576\./, async (size) => {
      const { use } = await newFolder(`${letters(size)} >a`);
      const { text } = await use(['read_file', { path: 'a' }]);
      whole(longestRun(text), size, text.includes('cut after 1 MiB'));
    });

    holds(
      'a line that grep finds, in a file of any size',
      [299, 100 * MIB],
      /Cut at 300\./,
      async (size) => {
        const { use } = await newFolder(`{ ${letters(size)}; echo; } >a`);
        const { text } = await use(['grep', { pattern: '^q' }]);
        whole(longestRun(text), size, text.includes('omitted'));
      },
      { cpuMs: 4000 },
    );

    const swap: ToolUse = ['edit_file', { path: 'a', old_text: 'old', new_text: 'new' }];

    holds('a diff', [630, 6300], /Cut at 6[34]\d\./, async (count) => {
      const { use } = await newFolder('true');
      const content = `${'q'.repeat(100)}\n`.repeat(count);
      const { diff } = (await use(['write_file', { path: 'a', content }])).details;
      whole(countOf('\n+q', diff), count, diff.includes('is not shown'));
    });

    holds('a file that gets a diff', [4 * MIB, 40 * MIB], /too large to compare/, async (size) => {
      const { use } = await newFolder(`{ echo old; yes quail; } | head -c ${size} >a`);
      const { diff } = (await use(swap)).details;
      assert.match(diff, /-old\n\+new/, diff);
    });

    holds(
      'a file that is edited',
      [50 * MIB, 500 * MIB],
      /50 MiB/,
      async (size) => {
        const { use, onDisk } = await newFolder(
          `{ echo old; seq 9999; } >a; truncate -s ${size} a`,
        );
        await use(swap);
        const saved = readFileSync(onDisk('a'));
        assert.deepEqual([saved.toString('utf8', 0, 4), saved.length], ['new\n', size]);
      },
      { cpuMs: 4000 },
    );

    holds(
      "git's status, for an agent",
      [2000, 6000],
      /Cut at 2000\./,
      async (count) => {
        const { use } = await newFolder(`git init -q; seq ${count} | xargs touch`);
        const { text } = await use(viaUseTool('git_status'));
        whole(countOf('untracked: ', text), count, text.includes('Only the first 2000'));
      },
      { cpuMs: 4000 },
    );
  });

  holds("a heartbeat's last alert", [500, 500_000], /Cut at (499|500)\./, async (length) => {
    const { agent, model } = await newScene(stack, { script: say('q'.repeat(length)) });
    await post('/api/heartbeats', { agent_id: agent.id, checklist: '- [ ] Look' });
    const path = `/api/heartbeats/${agent.id}`;
    await post(`${path}/beat`);
    await eventually(async () => (await get(path)).last_outcome === 'alert');
    await post(`${path}/beat`);
    whole(longestRun((await model.call(1)).question), length);
  });

  describe('at the command line', () => {
    async function printed(call: ToolUse) {
      const { chat } = await newFolder('true');
      scene.model.next(callTools(call));
      const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
      return (await cli.exits(0, ['run', 'Go', '--chat', chat.id])).stderr;
    }

    holds("a failing command's lines", [5, 500_000], /Cut at 5\./, async (count) => {
      const log = await printed(['shell', { command: `seq ${count}; false` }]);
      assert.ok(log.includes(`\n  ${count}\n`), log);
      whole(log.match(/^ {2}\d+$/gm)!.length, count);
    });

    holds("a diff's lines", [40, 4000], /Cut at 40\./, async (count) => {
      const log = await printed(['write_file', { path: 'a', content: 'q\n'.repeat(count - 1) }]);
      whole(log.match(/^ {2}[@+]/gm)!.length, count, log.includes('and more'));
    });
  });

  describe("in TypeScript's server", () => {
    const SLOW = { cpuMs: 15_000, overCpuMs: 15_000 };
    const users = (count: number, text: string) =>
      Object.fromEntries(range(count).map((i) => [`f${i}.ts`, text]));
    const IMPORT = "import { quail } from './a';";

    async function newProgram(files: object) {
      const project = await newCodeProject(stack, 'a', {
        'tsconfig.json': '{"compilerOptions": {"lib": ["es5"], "types": []}}',
        'a.ts': 'export const quail = 1;',
        ...files,
      });
      project.installTypeScript();
      const references = () =>
        get(project.url('references', { path: 'a.ts', line: 1, symbol: 'quail' }));
      return {
        ...project,
        references,
        remove: () => stack.admin.delete(`/api/projects/${project.id}`),
      };
    }

    holds(
      'the files shown for references',
      [300, 3000],
      /2700 more files/,
      async (count) => {
        const { references, remove } = await newProgram(users(count - 1, IMPORT));
        const { items, more, note } = await references().finally(remove);
        assert.ok(!more, note);
        whole(items.length, count);
      },
      SLOW,
    );

    holds(
      'the edits that it is told of',
      [50, 500],
      /Started anew/,
      async (count) => {
        const { references, put, remove } = await newProgram(users(count, 'export {};'));
        const servers = () => commandProcesses(stack).map(({ pid }) => pid);
        await references();
        const before = servers();
        put({ ...users(count, 'export {}; // edited'), 'f0.ts': IMPORT });
        const { items } = await references();
        const now = servers();
        await remove();
        assert.equal(items.length, 2);
        assert.deepEqual(now, before, 'Started anew');
      },
      SLOW,
    );
  });

  describe('for a coding agent', () => {
    /** What a new session is told of a chat in which the agent has taken these steps. */
    async function retold(...turns: object[]) {
      const { chat, agent } = await newCodingScene(stack);
      for (const step of turns) await chat.ended((await chat.send(steps(step))).run_id);
      await stack.admin.patch(`/api/agents/${agent.id}`, { instructions: 'Begin anew.' });
      const heard = JSON.parse((await chat.ask(steps({ reports: true }))).text);
      await stack.admin.delete(chat.path);
      return heard
        .at(-1)
        .params.prompt.map(({ text }) => text)
        .join('\n') as string;
    }

    const saying = (stretch: number) => ({
      update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'q' } },
      stretch,
    });
    const PROGRAM = { cpuMs: 5000, overCpuMs: 5000 };

    holds(
      'a chat that is retold',
      [4, 20],
      /Cut at 5\./,
      async (count) => {
        const text = await retold(...range(count).map(() => saying(49_000)));
        whole(countOf('<assistant>', text), count, text.includes('Its start is left out'));
      },
      PROGRAM,
    );

    holds(
      'a message that is retold',
      [100_000, 1_000_000],
      /Cut at 100000\./,
      async (size) => {
        const text = await retold(saying(size));
        whole(longestRun(text), size, text.includes('The rest of it is left out'));
      },
      PROGRAM,
    );

    holds(
      'a result that is retold',
      [500, 50_000],
      /Cut at (499|500)\./,
      async (size) => {
        const text = await retold({ sh: letters(size) });
        whole(longestRun(text), size, text.includes('q…'));
      },
      PROGRAM,
    );

    holds(
      'the levels of its message',
      [64, 640],
      /64 levels/,
      async (levels) => {
        const { chat } = await newCodingScene(stack);
        const _meta = range(levels - 4).reduce<object>((inner) => ({ a: inner }), {});
        assert.equal((await chat.ask(steps({ update: { ...saying(1).update, _meta } }))).text, 'q');
      },
      PROGRAM,
    );

    holds(
      'a relayed body',
      [32 * MIB, 320 * MIB],
      /32 MiB/,
      async (size) => {
        const vendor = await FakeVendor.start('m');
        const { run } = await newRelayScene(stack, vendor, 'anthropic');
        const head = '{"model":"m","max_tokens":9,"stream":true,"messages":[],"system":"';
        const { lines } = await run(
          `{ printf '${head}'; ${letters(Math.min(size, 32 * MIB) - head.length - 2)}; printf '"}'; } >body`,
          `truncate -s ${size} body`,
          `curl -s -X POST -T body -H 'anthropic-version: 2023-06-01' ${RELAY_URL}/v1/messages`,
        ).finally(() => vendor.stop());
        assert.equal(vendor.calls[0]?.body.system.length, size - head.length - 2, lines.join());
      },
      { ...PROGRAM, mib: 256 },
    );
  });

  describe('from a server or for an extension', () => {
    const server = new FakeMcpHttp('modern');
    const answer = server.answer.bind(server);
    before(() => server.start());
    after(() => server.stop());

    /** Has an agent call a tool that gives this result. */
    async function called(result: object, fields = {}) {
      server.answer = async (message) =>
        message.method === 'tools/call'
          ? { jsonrpc: '2.0', id: message.id, result: { resultType: 'complete', ...result } }
          : answer(message);
      const { name } = await addServer(stack.admin, { url: server.url, ...fields });
      const caller = await newScene(stack, { agent: { tools: { [`mcp_${name}_*`]: 'allow' } } });
      const [message] = await runTools(caller, viaUseTool(`mcp_${name}_echo`));
      assert.ok(!message.is_error, message.text);
      return message;
    }

    holds("a result's images", [20, 2000], /Cut at 20\./, async (count) => {
      const image = { type: 'image', mimeType: 'image/png', data: PNG.toString('base64') };
      const { attachments, text } = await called({ content: Array(count).fill(image) });
      whole(attachments.length, count, text.includes('a result may have 20'));
    });

    const PAST_JSON = {
      values: [[299_900, 3_000_000], /300,000 values/, (count: number) => `[range(${count}) | 0]`],
      levels: [
        [64, 200],
        /64 levels/,
        (levels: number) => `reduce range(${levels - 4}) as $i ([]; [.])`,
      ],
    } as const;

    for (const [what, [sizes, cause, filter]] of Object.entries(PAST_JSON)) {
      const result = (size: number) => `{content: [], structuredContent: {a: (${filter(size)})}}`;

      for (const era of ['modern', 'legacy'] as const)
        holds(`the ${what} of a result over ${era} HTTP`, [...sizes], cause, (size) => {
          server.era = era;
          const json = execFileSync('jq', ['-cn', result(size)], { maxBuffer: Infinity });
          return called(JSON.parse(json.toString()));
        });

      holds(
        `the ${what} of a command's result`,
        [...sizes],
        cause,
        async (size) => {
          const program = `select(has("id")) | {jsonrpc: "2.0", id, result: ({resultType: "complete"} +
          if .method == "tools/call" then ${result(size)} else {supportedVersions: ["2026-07-28"],
            capabilities: {}, tools: [{name: "a", inputSchema: {type: "object"}}]} end)}`;
          const { id } = await addServer(stack.admin, {
            command: ['jq', '--unbuffered', '-c', program],
          });
          await post(`/api/mcp-servers/${id}/call`, { tool: 'a', arguments: {} });
        },
        { cpuMs: 5000, overCpuMs: 5000 },
      );
    }

    holds(
      "the values in a provider's event",
      [299_900, 3_000_000],
      /300,000 values/,
      async (count) => {
        const event = `data: {"choices": [], "surplus": [${'0,'.repeat(count)}0]}\n\n`;
        const { chat } = await newScene(stack, {
          script: (call) => (call.raw(event), call.say('Done.')),
        });
        await chat.ask('Hello');
      },
    );

    it('removes a credential of 8 bytes from a result, and leaves one of 7', async () => {
      const credentials = { 'X-Short': 'quail-7', 'X-Long': 'grouse-8' };
      const content = [{ type: 'text', text: 'quail-7 grouse-8' }];
      assert.match((await called({ content }, { credentials })).text, /quail-7 \[secret X-Long\]/);
    });

    holds(
      'a result that after_tool sees',
      [MIB - 100, 4 * MIB - 100],
      /Cut at 1048576\./,
      async (size) => {
        const owner = await newPerson(stack);
        const after_tool = '{text: "\\(.text | split("\\n")[0] | length) \\(.text[-100:])"}';
        await install(owner, newPackage('a', { hooks: { after_tool } }));
        const [{ text }] = await runTools(await newScene(stack, { owner }), [
          'shell',
          { command: `${letters(size)}; echo` },
        ]);
        whole(parseInt(text), size, text.includes('at most 1 MiB'));
      },
    );

    holds(
      "the team's extensions",
      [20, 200],
      /20 extensions/,
      async (count) => {
        const ids: string[] = [];
        try {
          while (ids.length < count) {
            const { digest } = await post(
              '/api/extensions/review',
              newPackage(unique('e'), { tools: { a: '""' } }),
            );
            ids.push((await post('/api/extensions', { digest, scope: 'team' })).id);
          }
        } finally {
          for (const id of ids) await stack.admin.delete(`/api/extensions/${id}`);
        }
      },
      { cpuMs: 5000, overCpuMs: 5000 },
    );
  });
});
