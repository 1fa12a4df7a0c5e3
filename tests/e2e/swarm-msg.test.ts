// swarm-msg, and the channel on which a command asks its run a question.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { ROOT } from '../support/launcher.ts';
import { isAlive } from '../support/processes.ts';
import { commandProcesses } from '../support/sandbox.ts';
import { useStack } from '../support/stack.ts';
import { runTool } from '../support/tools.ts';

const ORDER = /^Run: (.*)$/m;

/** Makes the shell call that a message names, and answers with its result. */
function obey(call: Call) {
  const order = ORDER.exec(call.question);
  if (call.results.length > 0) call.say(call.results[0].text);
  else if (order) call.tool('shell', order[1]);
  else call.say('Noted.');
}

/** Speaks to the socket itself, as any program in a command could. */
const RAW = `
import socket
def connect():
    s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    s.connect(b"\\0covey-questions".ljust(108, b"\\0"))
    return s
def ask(question):
    s = connect()
    s.send(question)
    return s.recv(1 << 18).decode().strip()
`;

describe('swarm-msg', { concurrency: true }, () => {
  const stack = useStack();
  let scene;
  before(async () => (scene = await newScene(stack, { script: obey })));

  async function newSwarm() {
    const { id } = await stack.admin.create('/api/swarms', {
      name: 'desk',
      agents: ['a', 'b', 'c', 'far'].map((name) => ({ name, agent_id: scene.agent.id })),
      objects: [
        { name: 'metrics', handler: 'metrics' },
        { name: 'parrot', command: `cat > /dev/null; echo '{"reply": "Polly"}'` },
        { name: 'slow', command: `grep -q '"init"' || sleep 600; echo {}` },
      ],
      topology: [
        ...['b', 'c'].map((to) => ['a', to]),
        ...['parrot', 'slow'].flatMap((object) => [
          ['c', object],
          [object, 'c'],
        ]),
      ],
    });
    const path = `/api/swarms/${id}`;
    const messages = () => stack.admin.list(`${path}/messages`);
    const start = (to: string, command: string, fields = {}) =>
      stack.admin.create(`${path}/messages`, {
        to,
        text: `Run: ${JSON.stringify({ command, ...fields })}`,
      });
    async function run(to: string, command: string, fields = {}): Promise<string> {
      const sent = await start(to, command, fields);
      const reply = async () => (await messages()).find(({ id }) => id === sent.id).reply;
      return (await eventually(reply, 'the command to end')).trim();
    }
    const sentBy = async (name: string) =>
      (await messages())
        .filter(({ from }) => from === name)
        .map(({ to, text }) => `${to}: ${text}`)
        .sort();
    return { path, start, run, sentBy };
  }

  it('sends words, files and standard input along edges, and nowhere else', async () => {
    const { run, sentBy } = await newSwarm();
    const output = await run(
      'a',
      String.raw`swarm-msg list
      swarm-msg send B two words
      printf '\xef\xbb\xbfone\r\ntwo' > /tmp/f; swarm-msg send b -f /tmp/f
      printf 'é\xff' | swarm-msg broadcast
      swarm-msg send far hello; echo $?
      swarm-msg send b -f /tmp/none; echo $?
      swarm-msg send b < /dev/null; echo $?
      yes | swarm-msg send b; echo $?
      swarm-msg shout 2> /dev/null; echo $?`,
    );
    assert.deepEqual(output.split('\n'), [
      ...['b', 'c', 'metrics', 'Sent.', 'Sent.', 'Sent.'],
      ...['a has no edge to far. It may write to: b, c, metrics.', '1'],
      ...['/tmp/none: No such file or directory.', '1'],
      ...['The message is empty.', '1'],
      ...['That is longer than 192 KiB.', '1'],
      '64',
    ]);
    assert.deepEqual(await sentBy('a'), [
      'b: one\ntwo',
      'b: two words',
      'b: é\uFFFD',
      'c: é\uFFFD',
    ]);
  });

  it('asks objects, and prints the same four keys however that ends', async () => {
    const { run } = await newSwarm();
    const lines = await run(
      'c',
      'for to in parrot far; do swarm-msg ask $to hi; done; swarm-msg ask; :',
    );
    const [answered, refused, misused] = lines.split('\n').map((line) => JSON.parse(line));
    assert.deepEqual(answered, { ok: true, result: 'Polly', error: null, timeout: false });
    assert.match(refused.error, /no edge to far.*metrics, parrot, slow/);
    assert.deepEqual(
      { ...refused, error: '' },
      { ok: false, result: null, error: '', timeout: false },
    );
    assert.match(misused.error, /^Usage/);

    assert.equal(
      await run('c', 'swarm-msg ask slow hi', { timeout_seconds: 4 }),
      '{"ok":false,"result":null,"error":"No reply came in time.","timeout":true}\n[Exit code 1]',
    );
  });

  it('does what the manual says', async () => {
    const page = readFileSync(join(ROOT, 'docs/swarm-messages.md'), 'utf8');
    const [, commands, printed] =
      /## From a command[^]*?```bash\n([^]*?)```[^]*?```text\n([^]*?)\n```/.exec(page)!;
    assert.equal(await (await newSwarm()).run('a', commands), printed);
  });

  it('answers commands that ask at once, each as its own member', async () => {
    const { run, sentBy } = await newSwarm();
    const burst = 'for i in $(seq 12); do swarm-msg send metrics "$NAME 1" & done | uniq -c';
    for (const said of await Promise.all(['a', 'b'].map((to) => run(to, `NAME=${to}; ${burst}`))))
      assert.equal(said, '12 Sent.');
    for (const name of ['a', 'b'])
      assert.deepEqual(await sentBy(name), Array(12).fill(`metrics: ${name} 1`));
  });

  it('bounds questions, and takes no word of theirs for who is asking', async () => {
    const { run, sentBy } = await newSwarm();
    const script = `${RAW}
print(ask(b'{"swarm": "send", "from": "c", "to": "b", "text": "mine"}'))
print(ask(b'{"exit_code": 0, "text": "x"}'))
print(ask(b" " * 200000))
print(*sorted({ask(b"[") for _ in range(999)}), sep="\\n")
left_open = connect()`;
    const lines = (await run('a', `python3 <<'END'\n${script}\nEND`)).split('\n');
    assert.deepEqual(
      lines.map((line) => JSON.parse(line)),
      [
        { text: 'Sent.' },
        { error: 'swarm-msg asks no such question.' },
        { error: 'A question may be at most 192 KiB long.' },
        { error: 'A question must be a JSON object.' },
        { error: 'One command may ask at most 1000 times.' },
      ],
    );
    assert.deepEqual(await sentBy('a'), ['b: mine']);
  });

  it("bounds a command's questions together", async () => {
    const script = `${RAW}
print(*sorted({ask(b'{"text": "%s"}' % (b"x" * 190000)) for _ in range(90)}), sep="\\n")`;
    assert.match(
      await (await newSwarm()).run('a', `python3 <<'END'\n${script}\nEND`),
      /at most 16 MiB in all[^]*no such question/,
    );
  });

  it('ends with its swarm while it waits', async () => {
    const { path, start, sentBy } = await newSwarm();
    await start('c', 'cp /usr/bin/sleep /tmp/napper; /tmp/napper 600 & swarm-msg ask slow hi');
    const napper = await eventually(() => commandProcesses(stack, 'napper')[0], 'the command');
    await eventually(async () => (await sentBy('c')).length > 0, 'the question');
    await stack.admin.delete(path);
    await eventually(() => !isAlive(napper.pid), 'the command to end');
  });

  it('says so outside a swarm', async () => {
    const other = await newScene(stack);
    const { text } = await runTool(other, 'shell', { command: 'swarm-msg send b hello' });
    assert.match(text, /^This command is not in a swarm\..*\n\[Exit code 1\]$/);
  });
});
