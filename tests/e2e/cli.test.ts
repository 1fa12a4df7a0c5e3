import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { connect, createServer as createTcpServer, type AddressInfo, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, it, type TestContext } from 'node:test';
import { die, drip, Gate, refuse, say, stall } from '../fakes/scripts.ts';
import { Cli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { PNG } from '../support/files.ts';
import { newPerson, newScene, range, unique, type Person } from '../support/fixtures.ts';
import { BIN, ROOT } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';

const CTRL_C = '\x03';
const CTRL_D = '\x04';
const UP = '\x1b[A';
const PROMPT = '\n> ';
const HOSTILE = 'a\x1b]0;title\x07\x1b[2J\x9bb';

function assertHarmless(output: string) {
  for (const control of ['\x1b]', '\x1b[2J', '\x07', '\x9b']) assert.ok(!output.includes(control));
}

async function listen(t: TestContext, server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const serve = (t: TestContext, answer: RequestListener) => listen(t, createServer(answer));

describe('covey', () => {
  const stack = useStack();
  const scratch = mkdtempSync(join(tmpdir(), 'covey-cli-'));
  after(() => rmSync(scratch, { recursive: true }));

  const fresh = () => new Cli({ XDG_CONFIG_HOME: join(scratch, unique('')), COVEY_URL: stack.url });
  const as = (person: Person) => fresh().with({ COVEY_TOKEN: person.token });

  function file(name: string, content: string | Buffer) {
    writeFileSync(join(scratch, name), content);
    return join(scratch, name);
  }

  /** A person of their own, with an agent, a chat and the command. */
  async function scene() {
    const owner = await newPerson(stack);
    return { owner, covey: as(owner), ...(await newScene(stack, { owner })) };
  }

  describe('help', () => {
    const offline = () => fresh().with({ COVEY_URL: 'no address at all' });
    const document = JSON.parse(readFileSync(join(BIN, '../openapi.json'), 'utf8'));
    const resolved = (schema) => document.components.schemas[schema?.$ref?.split('/')[3]] ?? schema;
    const squeezed = (text: string) => text.replace(/\s+/g, ' ');

    it('covers every operation and each of its fields, with no server', async () => {
      const overview = await offline().text('--help');
      const operations = Object.keys(document.paths).flatMap((path) =>
        Object.keys(document.paths[path]).map((method) => document.paths[path][method]),
      );
      assert.ok(operations.length > 40);
      // Hundreds of starts take too long under the sanitizers.
      const release = new Cli(offline().env, join(ROOT, 'build/bin/covey'));
      for (const { operationId, summary, parameters = [], requestBody } of operations) {
        const [noun, verb] = operationId.split('_');
        if (noun === 'account' && verb.startsWith('log')) continue;
        assert.match(overview, new RegExp(`^  ${noun}\\s[^]*?\\b${verb}\\b`, 'm'));
        const help = squeezed(await release.text(noun, verb, '--help'));
        assert.ok(help.includes(`covey ${noun} ${verb}`) && help.includes(summary), help);

        const body = resolved(requestBody?.content['application/json']?.schema)?.properties ?? {};
        const fields = Object.keys(body).map((name) => ({ name, ...body[name] }));
        for (const { name, description = '', in: place } of [...parameters, ...fields]) {
          const flag = `--${name.toLowerCase().replaceAll('_', '-')}`;
          const term = place === 'path' ? name.toUpperCase() : flag;
          const [beforeAnyPath] = description.split(/(?:^| )\/(?:api|v1)/);
          assert.ok(help.includes(term) && help.includes(beforeAnyPath), `${name} in: ${help}`);
        }
      }
    });

    it('answers at every level', async () => {
      assert.equal(await offline().text('--version'), `covey ${document.info.version}\n`);
      assert.match(await offline().text('agents'), /^ {2}create +\S/m);
      assert.match(await offline().text('help', 'chats', 'list'), /--limit N[^]*default: \d+/);
      for (const command of ['login', 'logout', 'chat', 'run'])
        assert.match(await offline().text(command, '-h'), new RegExp(`Usage: covey ${command}`));
    });

    it('suggests what a typo meant', async () => {
      for (const [words, meant] of [
        ['agnets list', 'agents'],
        ['agents lsit', 'list'],
        ['agents list --jsno', '--json'],
        ['chat list', 'covey chats list'],
        ['account login', 'covey login'],
        ['account logout', 'covey logout'],
      ]) {
        const { stderr } = await offline().exits(2, words.split(' '));
        assert.ok(stderr.includes(`Did you mean \`${meant}\`?`), stderr);
      }
    });
  });

  describe('operations', () => {
    it('turns flags, files and --data into a record, and clears and deletes it', async () => {
      const { covey, provider } = await scene();
      const fallback = { provider_id: provider.id, model: 'fake-1' };
      const data = file('agent.json', `\uFEFF${JSON.stringify({ ...fallback, name: 'lost' })}\r\n`);
      const agent = await covey.json(
        ...['agents', 'create', '--data', `@${data}`, '--name', 'Wren'],
        ...['--instructions-file', file('notes.txt', '\uFEFFBe brief.\r\nBe kind.\r\n')],
        ...['--max-output-tokens', '500', '--fallbacks', JSON.stringify(fallback)],
      );
      assert.deepEqual(
        [agent.name, agent.instructions, agent.max_output_tokens, agent.fallbacks],
        ['Wren', 'Be brief.\nBe kind.', 500, [fallback]],
      );

      const update = ['agents', 'update', agent.id, '--max-output-tokens=null', '--fallbacks=[]'];
      const cleared = await covey.json(...update);
      assert.deepEqual([cleared.max_output_tokens, cleared.fallbacks], [null, []]);
      assert.match(await covey.text('agents', 'get', agent.id), /^name +Wren$/m);
      assert.match(await covey.text('agents', 'list'), /^ID +NAME[^]* Wren /);
      assert.equal(await covey.text('agents', 'delete', agent.id), '');
      await covey.exits(1, ['agents', 'get', agent.id]);
    });

    it('takes a name for an id, and a lone word for the one flag it can mean', async () => {
      const { covey, agent, provider, owner } = await scene();
      assert.equal((await covey.json('agents', 'get', agent.name.toUpperCase())).id, agent.id);
      assert.equal((await as(stack.admin).json('users', 'get', owner.email)).id, owner.id);
      const chat = await covey.json('chats', 'create', agent.name, '--title', 'A/B trip');
      await covey.text('run', '--chat', 'a/b trip', 'To France');
      assert.equal((await covey.json('messages', 'search', 'france')).items[0].chat_id, chat.id);
      assert.equal((await covey.json('messages', 'send', 'A/B trip', 'Hi')).chat_id, chat.id);

      const other = ['--name', 'Other', '--provider-id', provider.name, '--model', agent.model];
      assert.equal((await covey.json('agents', 'create', ...other)).provider_id, provider.id);
      await covey.text('chats', 'create', 'other', '--title', chat.title);
      const several = await covey.exits(2, ['chats', 'delete', chat.title]);
      assert.match(several.stderr, new RegExp(`Which chat[^]*${chat.id}`));
      assert.match((await covey.exits(4, ['tokens', 'get', 'none'])).stderr, /no token `none`/);
      assert.match((await covey.exits(2, ['runs', 'get', 'last'])).stderr, /`last` is not an id/);
    });

    it('names the command where the server names a path', async () => {
      const { stderr } = await as(stack.admin).exits(2, ['providers', 'create', 'unheard-of']);
      assert.match(stderr, /; `covey presets list` lists them/);
    });

    it("prints a problem's detail", async () => {
      const member = await newPerson(stack);
      const detail = await member.refused(403, 'GET', '/api/users');
      const { stdout, stderr } = await as(member).exits(1, ['users', 'list']);
      assert.deepEqual([stdout, stderr], ['', `covey: ${detail}\n`]);
      assert.match((await fresh().exits(1, ['chats', 'list'])).stderr, /covey login/);
    });

    it('takes secrets from standard input and from a prompt', async () => {
      const person = await newPerson(stack);
      const change = ['account', 'password', '--current-password', '-', '--new-password', '-'];
      await as(person).exits(0, change, `\uFEFF${person.password}\r\nsecond secret\r\n`);

      const terminal = as(person).atTerminal('account', 'password');
      await terminal.answer('Current password: ', 'second secret\r');
      await terminal.answer('New password: ', 'third secret\r');
      assert.equal((await terminal.ended).status, 0, terminal.stdout);
      assert.doesNotMatch(terminal.stdout, /secret/);
      await stack.nobody.logIn(person.email, 'third secret');
    });

    it('follows pages in order with --all', async () => {
      const { covey, chat, owner } = await scene();
      for (const i of range(3)) await chat.ask(`question ${i}`);
      const { items } = await covey.json('messages', 'list', chat.id, '--limit', '2', '--all');
      assert.deepEqual(items, await chat.messages());

      for (const i of range(4)) await owner.create('/api/tokens', { name: `token ${i}` });
      const tokens = await covey.json('tokens', 'list', '--limit', '2', '--all');
      assert.deepEqual(tokens, { items: await owner.list('/api/tokens'), next: null });
      assert.match((await covey.exits(0, ['tokens', 'list', '--limit', '2'])).stderr, /--all/);
    });

    it('uploads and downloads bytes unchanged', async () => {
      const covey = as(stack.admin);
      const { id, name } = await covey.json('attachments', 'upload', file('a dot.png', PNG));
      assert.equal(name, 'a dot.png');
      assert.deepEqual((await covey.exits(0, ['attachments', 'download', id])).bytes, PNG);
      assert.match((await covey.atTerminal('attachments', 'download', id).ended).stdout, /> FILE/);

      const tooLarge = await covey.exits(2, ['attachments', 'upload', '-'], Buffer.alloc(51 << 20));
      assert.match(tooLarge.stderr, /50 MiB/);
    });

    it('prints events as they come', async () => {
      const { covey, chat, model } = await scene();
      model.next(stall('so far'));
      const { run_id } = await chat.send('Hello');
      const watcher = covey.start(['chats', 'events', chat.id, '--json']);
      await watcher.sees('so far"}}\n');
      watcher.child.kill();
      const events = watcher.stdout.split('\n').filter(Boolean);
      const delta = events.map((line) => JSON.parse(line)).find(({ event }) => event === 'delta');
      assert.deepEqual(delta.data, { run_id, text: 'so far' });
      await chat.cancel(run_id);
    });

    it('keeps control sequences from the terminal', async (t) => {
      const { covey, chat, model, owner } = await scene();
      model.script = say(HOSTILE);
      const { id } = await owner.upload('notes.txt', 'a\x1b]0;title\x07');
      const detail = JSON.stringify({ detail: HOSTILE });
      const url = await serve(t, (_, response) => response.writeHead(409).end(detail));
      for (const [command, ...args] of [
        [covey, 'run', '--chat', chat.id, '--prompt', 'Hello'],
        [covey, 'run', '--chat', chat.id, '--prompt', 'Hello', '--quiet'],
        [covey, 'messages', 'list', chat.id, '--json'],
        [covey, 'attachments', 'download', id],
        [covey.with({ COVEY_URL: url }), 'chats', 'list'],
      ] as [Cli, ...string[]][]) {
        const { stdout } = await command.atTerminal(...args).ended;
        assert.match(stdout, /0;title/);
        assertHarmless(stdout);
      }
    });
  });

  describe('login', () => {
    const stored = (covey: Cli) => join(covey.env.XDG_CONFIG_HOME!, 'covey/login.json');

    async function loggedIn(person: Person) {
      const covey = fresh().with({ COVEY_URL: undefined });
      const login = ['login', '--url', stack.url, '--email', person.email];
      await covey.exits(0, login, `${person.password}\n`);
      return covey;
    }

    it('asks without showing the password, keeps a private token, and revokes it', async () => {
      const person = await newPerson(stack);
      const covey = fresh().with({ COVEY_URL: undefined });
      const terminal = covey.atTerminal('login');
      await terminal.answer('address', `127.0.0.1:${stack.port}/chats\r`);
      await terminal.answer('Email: ', `${person.email}\r`);
      await terminal.answer('Password: ', `${person.password}\r`);
      assert.equal((await terminal.ended).status, 0, terminal.stdout);
      assert.ok(!terminal.stdout.includes(person.password));
      assert.equal(statSync(stored(covey)).mode & 0o777, 0o600);
      assert.equal((await covey.json('account', 'show')).id, person.id);

      const { token } = JSON.parse(readFileSync(stored(covey), 'utf8'));
      await covey.text('logout');
      assert.ok(!existsSync(stored(covey)));
      await stack.nobody.with({ authorization: `Bearer ${token}` }).refused(401, 'GET', '/api/me');
    });

    it('stores nothing after a wrong password', async () => {
      const covey = fresh();
      const { stderr } = await covey.exits(1, ['login', '--email', stack.admin.email], 'wrong\n');
      assert.match(stderr, /password/);
      assert.ok(!existsSync(stored(covey)));
    });

    it('makes its own token from a given one, and replaces it at the next login', async () => {
      const viewer = await newPerson(stack, 'viewer');
      const covey = fresh();
      for (const count of [2, 2]) {
        await covey.exits(0, ['login', '--token', '-'], `${viewer.token}\r\n`);
        assert.equal((await viewer.list('/api/tokens')).length, count);
      }
      await covey.text('logout');
      assert.equal((await viewer.list('/api/tokens')).length, 1);
    });

    it('lets the environment win, and sends a stored token nowhere else', async (t) => {
      const covey = await loggedIn(await newPerson(stack));
      const overridden = covey.with({ COVEY_TOKEN: stack.admin.token });
      assert.equal((await overridden.json('account', 'show')).id, stack.admin.id);

      const seen: unknown[] = [];
      const url = await serve(t, ({ headers }, response) => {
        seen.push(headers.authorization);
        response.end('{}');
      });
      await covey.with({ COVEY_URL: url }).text('account', 'show');
      assert.deepEqual(seen, [undefined]);
    });
  });

  describe('run', () => {
    it('prints the reply and nothing else, however the prompt was saved', async () => {
      const { covey, model } = await scene();
      const { stdout, stderr } = await covey.exits(0, ['run', '--stdin'], '\uFEFFone\r\ntwo\r\n');
      assert.deepEqual([stdout, stderr], ['You said: one\ntwo\n', '']);
      assert.deepEqual(model.calls[0].texts, ['one\ntwo']);
    });

    it('sends the prompt and then the input', async () => {
      const { covey } = await scene();
      const { stdout } = await covey.exits(0, ['run', '--prompt', 'Review', '--stdin'], '+ a\n');
      assert.equal(stdout, 'You said: Review\n\n+ a\n');
    });

    it('styles Markdown at a terminal however it is split, and never in a pipe', async () => {
      const { covey, model } = await scene();
      const text = '## Plan\n**Run** `a**b` on 2**8 **or\n```sh\n# **x**\n```\nA stray ` ü';
      const shown =
        '<1;4>Plan<0>\n<1>Run<0> <36>a**b<0> on 2**8 **or\n' +
        '<2>```sh<0>\n<36># **x**<0>\n<2>```<0>\nA stray ` ü\n';
      const styled = covey.with({ NO_COLOR: undefined });
      for (const script of [say(text), drip([...text], 3)]) {
        model.script = script;
        const { stdout } = await styled.atTerminal('run', 'Hi').ended;
        const tagged = stdout.replaceAll('\x1b[', '<').replace(/(<[\d;]+)m/g, '$1>');
        assert.equal(tagged.replace(/<0><36>|\r/g, '').slice(0, shown.length), shown);
      }
      assert.equal(await styled.text('run', 'Hi'), `${text}\n`);
    });

    it('reports as JSON, and continues that chat with an attachment', async () => {
      const { covey, agent, model } = await scene();
      const report = await covey.json('run', '--agent', agent.name.toUpperCase(), '--prompt', 'Hi');
      assert.deepEqual(
        [report.ok, report.text, report.status],
        [true, 'You said: Hi', 'completed'],
      );
      assert.ok(report.usd > 0 && report.output_tokens > 0);

      const attach = ['--attach', file('facts.txt', 'Wrens are small.')];
      await covey.text('run', '--chat', report.chat_id, '--prompt', 'And this?', ...attach);
      assert.equal(model.calls[1].texts[0], 'Hi');
      assert.match(model.calls[1].rawBody, /Wrens are small/);
    });

    it('exits 1 with the cause and no partial text when the run fails', async () => {
      const { covey, model } = await scene();
      model.script = (call) => (call.say('half'), call.fail('Out of ink.'));
      const { stdout, stderr } = await covey.exits(1, ['run', '--prompt', 'Hi']);
      assert.equal(stdout, '');
      assert.match(stderr, /Out of ink/);

      model.script = refuse(400, 'Out of paper.');
      const report = JSON.parse((await covey.exits(1, ['run', '--prompt=Hi', '--json'])).stdout);
      assert.deepEqual([report.ok, report.exit_code, report.status], [false, 1, 'failed']);
      assert.match(report.error, /Out of paper/);
    });

    it('exits 2, 3 or 4 before anything is sent', async (t) => {
      const { covey, owner, model } = await scene();
      await covey.exits(2, ['run']);
      await covey.exits(2, ['run', '--stdin'], ' \r\n');
      await covey.exits(2, ['run', '--stdin'], Buffer.from('\uFEFFHi', 'utf16le'));
      await covey.exits(2, ['run', '--prompt', 'Hi', '--attach', join(scratch, 'missing')]);
      const COVEY_URL = await serve(t, ({ socket }) => socket.destroy());
      await covey.with({ COVEY_URL }).exits(3, ['run', '--prompt', 'Hi']);
      await covey.exits(4, ['run', '--prompt', 'Hi', '--agent', 'nobody']);
      await covey.exits(4, ['run', '--prompt', 'Hi', '--chat', 'nowhere']);
      assert.deepEqual([model.calls.length, (await owner.list('/api/chats')).length], [0, 1]);
    });

    it('cancels the run and exits 130 on SIGINT', async () => {
      const { covey, chat, model } = await scene();
      model.next(stall('half'));
      const running = covey.start(['run', '--chat', chat.id, '--prompt', 'Hi']);
      await model.call(0);
      running.child.kill('SIGINT');
      assert.deepEqual([(await running.ended).status, running.stdout], [130, '']);
      await chat.ended((await chat.page()).runs[0].id, 'cancelled');
    });

    it('pipes one whole reply after a reset', async () => {
      const { covey, model } = await scene();
      model.next(die('a false start'), say('the ', 'reply'));
      assert.equal(await covey.text('run', '--prompt', 'Hi'), 'the reply\n');
    });

    it('sends once when the answer to its message is lost', async (t) => {
      const { covey, chat } = await scene();
      let sends = 0;
      const proxy = createTcpServer((near) => {
        const far = connect(stack.port, '127.0.0.1');
        let losing = false;
        near.on('data', (bytes) => {
          if (bytes.includes(`POST ${chat.path}/messages`)) losing = ++sends === 1;
          far.write(bytes);
        });
        far.on('data', (bytes) => (losing ? near.destroy() : near.write(bytes)));
        near.on('close', () => far.destroy()).on('error', () => {});
      });
      const through = covey.with({ COVEY_URL: await listen(t, proxy) });
      assert.equal(await through.text('run', '--chat', chat.id, '--prompt=Hi'), 'You said: Hi\n');
      assert.deepEqual([sends, await chat.texts()], [2, ['Hi', 'You said: Hi']]);
    });

    it('outlasts a restart of the whole server', async () => {
      const { covey, chat, model } = await scene();
      model.next(stall('a false start'));
      const running = covey.start(['run', '--chat', chat.id, '--prompt', 'Hi']);
      await model.call(0);
      await stack.restart();
      assert.deepEqual([(await running.ended).status, running.stdout], [0, 'You said: Hi\n']);
      assert.deepEqual(await chat.texts(), ['Hi', 'You said: Hi']);
    });
  });

  describe('chat', () => {
    it('streams, stops on Ctrl-C, retries, attaches and leaves', async () => {
      const { covey, model } = await scene();
      const gate = new Gate();
      model.next(gate.hold('First ', 'reply'), stall('Never ending'));
      const terminal = covey.with({ LANG: 'C' }).atTerminal('chat');

      await terminal.answer(PROMPT, 'Grüße 語\r');
      await terminal.sees('First');
      gate.open();
      await terminal.sees('reply');
      await terminal.answer(PROMPT, 'Go on\r');
      await terminal.answer('Never ending', CTRL_C);
      await terminal.sees('Stopped.');
      await eventually(() => model.calls[1].isClosed);
      await terminal.answer(PROMPT, '/retry\r');
      await terminal.sees('You said: Go on');

      await terminal.answer(PROMPT, 'never sent');
      await terminal.answer('never sent', CTRL_C);
      await terminal.answer(PROMPT, `/attach '${file('my notes.txt', 'Wrens are small.')}'\r`);
      await terminal.answer(PROMPT, 'pasted\r\tlines\r');
      await terminal.sees('You said:');
      await terminal.answer(PROMPT, `${UP}\r`);
      await terminal.sees('You said:');
      await terminal.answer(PROMPT, CTRL_D);

      assert.equal((await terminal.ended).status, 0, terminal.stdout);
      const { texts, rawBody } = model.calls[3];
      assert.deepEqual(texts.slice(0, 3), ['Grüße 語', 'First reply', 'Go on']);
      assert.ok(texts[4].includes('pasted\n\tlines') && rawBody.includes('Wrens are small.'));
      assert.doesNotMatch(rawBody, /never sent/);
      assert.equal(model.calls[4].texts.at(-1), 'pasted\n\tlines');
    });

    it('asks which agent, and continues the latest chat', async () => {
      const { covey, owner } = await scene();
      const { agent, model } = await newScene(stack, { owner });
      const first = covey.atTerminal('chat');
      await first.answer(PROMPT, `${agent.name}\r`);
      await first.answer(PROMPT, 'Remember me\r');
      await first.sees('You said: Remember me');
      await first.answer(PROMPT, '/qiut\r');
      await first.sees('Did you mean `/quit`?');
      await first.answer(PROMPT, '/quit\r');
      await first.ended;

      const second = covey.atTerminal('chat', '--continue');
      await second.sees('You said: Remember me');
      await second.answer(PROMPT, 'Again\r');
      await second.sees('You said: Again');
      await second.answer(PROMPT, CTRL_D);
      await second.ended;
      assert.deepEqual(model.calls[1].texts, ['Remember me', 'You said: Remember me', 'Again']);
    });

    it('resumes a broken stream without a repeat, and says when a reply starts again', async () => {
      const { covey, chat, model } = await scene();
      const [resumed, dying] = [new Gate(), new Gate()];
      model.next(resumed.hold('Before ', 'and after'), async (call) => {
        call.say('False start');
        await dying.opened;
        await call.die();
      });
      const terminal = covey.atTerminal('chat', '--chat', chat.id);
      await terminal.answer(PROMPT, 'One\r');
      await terminal.sees('Before');
      await stack.launcher.kill('nginx', 'SIGTERM');
      resumed.open();
      await terminal.sees('and after');

      await terminal.answer(PROMPT, 'Two\r');
      await terminal.sees('False start');
      dying.open();
      await terminal.sees('starts again');
      await terminal.sees('You said: Two');
      await terminal.answer(PROMPT, CTRL_D);
      assert.match((await terminal.ended).stdout, /\nBefore and after\r\n/);
      assert.equal(terminal.stdout.split('Before').length, 2);
    });
  });
});
