// Text of the largest size allowed, in the shapes that make a careless parser slow or greedy.

import assert from 'node:assert/strict';
import { before, describe, it } from 'node:test';
import { say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { newScene, unique } from '../support/fixtures.ts';
import { addDocument } from '../support/knowledge.ts';
import { skillText } from '../support/skills.ts';
import { useStack } from '../support/stack.ts';
import { fromGitHub } from '../support/webhooks.ts';
import { holdTo, type Cap } from './gauge.ts';

const KIB = 1024;
const MIB = 1024 * KIB;

/** Repeats the unit up to that many bytes. A `§` in it becomes a number that counts up. */
function filled(unit: string, bytes: number) {
  if (!unit.includes('§')) return unit.repeat(bytes / Buffer.byteLength(unit));
  const count = Math.floor(bytes / (Buffer.byteLength(unit) + 2));
  return Array.from({ length: count }, (_, i) =>
    unit.replace('§', i.toString(36).padStart(4, '0')),
  ).join('');
}

const PLAIN = ['a', ' ', '\n', 'a ', 'w§ ', '\u0301', '漢'];
const MARKDOWN = [
  ...PLAIN,
  '[',
  '[[',
  '[[§]]',
  '[[a|',
  '` ``',
  '*a ',
  '<!--',
  '> ',
  '- ',
  '#\n',
  '# §\n',
  '- [ ] §\n',
  '```\n',
  '**',
];
const YAML = [
  'a',
  ' ',
  '\n',
  '[',
  '- ',
  '- {}\n',
  '-\n',
  'k§: v\n',
  '? ',
  '---\n',
  '&a§ ',
  '%TAG !§! a\n',
  '"',
];
const JSON_ITEMS = ['{},', '[],', '"",', '0,', '{"§":0},'];

describe('the largest text, in its worst shapes,', () => {
  const stack = useStack();
  let agent_id: string;

  before(async () => {
    agent_id = (await newScene(stack, { script: say('Done.'), contextTokens: 4_000_000 })).agent.id;
  });

  /** It may be refused for what it says, but then briefly. */
  async function answered(method: string, path: string, body?: unknown) {
    const { status, text } = await stack.admin.request(method, path, body);
    assert.ok(status < 400 || (status < 500 && text.length < 2000), `${status} ${text}`);
  }

  function tries(
    what: string,
    units: string[],
    bytes: number,
    cap: Cap,
    send: (text: string) => Promise<unknown>,
  ) {
    it(what, async (t) => {
      const cases = units.map((unit): [string, () => Promise<unknown>] => [
        JSON.stringify(unit),
        () => send(filled(unit, bytes)),
      ]);
      t.diagnostic(await holdTo(stack, cap, cases));
    });
  }

  const SMALL = { cpuMs: 1000, mib: 64 };
  const LARGE = { cpuMs: 2000, mib: 128 };

  // The first is as many of the dearest values as are allowed.
  for (const bytes of [3 * 299_990, 4 * MIB - 20])
    tries(`in a JSON body of ${bytes} bytes`, JSON_ITEMS, bytes, LARGE, (items) =>
      answered('POST', '/api/tokens', Buffer.from(`{"name":[${items}0]}`)),
    );

  tries(
    "in a stranger's JSON body",
    JSON_ITEMS,
    4 * MIB - 20,
    { cpuMs: 200, mib: 16 },
    async (items) => {
      await stack.nobody.request('POST', '/api/login', Buffer.from(`{"email":[${items}0]}`));
    },
  );

  tries(
    "in a webhook's payload",
    [
      ...JSON_ITEMS,
      `"${'a'.repeat(20)}",`,
      `${'['.repeat(60)}"${'a'.repeat(900)}"${']'.repeat(60)},`,
    ],
    4 * MIB - 20,
    LARGE,
    async (items) => {
      const input = { name: 'a', scheme: 'github', agent_id, prompt: 'Read it.' };
      const webhook = await stack.admin.create('/api/webhooks', input);
      assert.equal((await fromGitHub(stack.nobody, webhook, 'push', `[${items}0]`)).status, 202);
    },
  );

  tries('in a message', [...PLAIN, '/', '@', '<untrusted-'], MIB, LARGE, async (text) => {
    const chat = await Chat.create(stack.admin, agent_id);
    await chat.ask(`a${text.slice(1)}`);
  });

  tries(
    "in a room's message",
    [...PLAIN, '@', '@a ', '@§ ', '`', '` ``', '> @a\n'],
    MIB,
    LARGE,
    async (text) => {
      const input = { name: 'a', agent_ids: [agent_id], unaddressed: 'nobody' };
      const { id } = await stack.admin.create('/api/rooms', input);
      await answered('POST', `/api/rooms/${id}/messages`, { text });
    },
  );

  tries('in a wiki page', MARKDOWN, 200_000, SMALL, (text) =>
    answered('POST', '/api/wiki', { title: unique('page'), text }),
  );

  tries('in a plan', MARKDOWN, 256 * KIB, SMALL, (text) =>
    answered('POST', '/api/plans/preview', { text }),
  );

  tries('in a skill', PLAIN, 256 * KIB - 200, SMALL, (body) =>
    answered('POST', '/api/skills', { text: skillText(unique('skill'), body) }),
  );

  tries("in a skill's front matter", YAML, 32 * KIB - 100, SMALL, (yaml) =>
    answered('POST', '/api/skills', { text: `---\n${yaml}\n---\nDo it.` }),
  );

  tries("in a heartbeat's checklist", MARKDOWN, 20_000, SMALL, (checklist) =>
    answered('POST', '/api/heartbeats', { agent_id, checklist }),
  );

  tries('in a workflow', YAML, 50_000, SMALL, (definition) =>
    answered('POST', '/api/workflows/check', { definition }),
  );

  tries(
    "in a workflow's prompt",
    ['{{', '{{input}}', '{{input.a', '\\{{', '}}'],
    49_000,
    SMALL,
    (prompt) => {
      const definition = JSON.stringify({ name: 'a', steps: [{ id: 'a', prompt }] });
      return answered('POST', '/api/workflows/check', { definition: definition.slice(0, 50_000) });
    },
  );

  tries("in a swarm's file", YAML, 4 * MIB, LARGE, (yaml) =>
    answered('POST', '/api/swarms/validate', Buffer.from(yaml)),
  );

  tries(
    "in a swarm's members",
    ['{"name":"a§","handler":"metrics"},', '{},'],
    3 * MIB,
    LARGE,
    (objects) =>
      answered(
        'POST',
        '/api/swarms/validate',
        Buffer.from(`{"name":"a","objects":[${objects}{}]}`),
      ),
  );

  // A twentieth of the limit on its text, which sizes.test.ts tries in full.
  for (const [ending, units] of Object.entries({
    md: [...PLAIN, '# §\n', 'a.\n\n'],
    csv: [',', 'a,', '"', 'a,b\n', ',\n', '"\n'],
    html: [
      '<b>',
      '<p>a',
      '<',
      '<a href=a>a',
      '<a §=a ',
      '&',
      '<table><tr><td>a',
      '<ul><li>a',
      '</b>',
    ],
  }))
    tries(`in a document.${ending}`, units, MIB / 4, { cpuMs: 5000, mib: 64 }, (text) =>
      addDocument(stack.admin, `a.${ending}`, text),
    );
});
