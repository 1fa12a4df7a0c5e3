// Stored data keeps opening: every release must pass this on every sample in tests/formats/.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { assertSameAnswers } from '../formats/answers.ts';
import { FORMATS, PASSPHRASE, sampleOf } from '../formats/sample.ts';
import { Chat } from '../support/chat.ts';
import type { Client } from '../support/client.ts';
import { ROOT, run } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';
import { totpCode } from '../support/totp.ts';

/** Puts a sample's database, key and files in place of those of the home, which is the folder. */
const UNPACK = `owner=$(stat -c %u:%g folders); rm -rf folders; tar -xf "$0"; chown -R "$owner" folders master.key
  psql --quiet --set=ON_ERROR_STOP=1 --host "$PWD/run/sockets" --username covey covey \\
    --command 'DROP SCHEMA public, covey_extensions CASCADE; CREATE SCHEMA public' --file database.sql`;

describe('stored data', () => {
  it('has a sample of format 1', () => assert.ok(FORMATS.includes('1')));

  for (const format of FORMATS)
    describe(`of format ${format}`, () => {
      const sample = sampleOf(format);
      const { people, guarded, answers } = JSON.parse(
        String(gunzipSync(readFileSync(sample.answers))),
      );
      const stack = useStack();
      const asPerson = (email: string) => {
        const { token } = people.find((person) => person.email === email);
        return stack.nobody.with({ authorization: `Bearer ${token}` });
      };

      async function restore(archive: string, env = {}) {
        await stack.operate(['restore', archive, '--yes'], env);
        await stack.operate(['restore', '--forget', '--yes']);
        await stack.ready();
      }

      async function assertChatGoesOn(admin: Client) {
        const model = await stack.fakeModel();
        const chat = new Chat(admin, (await admin.list('/api/chats')).at(-1).id);
        const [first] = await chat.texts();
        const { provider_id } = await admin.get(`/api/agents/${(await chat.get()).agent_id}`);
        await admin.patch(`/api/providers/${provider_id}`, {
          base_url: model.baseUrl,
          api_key: model.key,
        });
        await chat.ask('Still there?');
        assert.ok(model.calls[0].prompt.messages.some(({ text }) => text.includes(first)));
      }

      async function assertWhole() {
        await assertSameAnswers(answers, asPerson);
        const { email, password, secret } = guarded;
        await stack.nobody.expect(200, 'POST', '/api/login', {
          email,
          password,
          code: totpCode(secret),
        });
        await assertChatGoesOn(asPerson(people[0].email));
        // This opens every secret.
        await stack.operate(['rotate-key']);
        await stack.ready();
      }

      it('keeps its migrations as they were', async () => {
        await run('sha256sum', ['--check', '--quiet', sample.migrations], { cwd: ROOT });
      });

      it('opens as a database, with its files and its key', async () => {
        await stack.launcher.downServices();
        await run('sh', ['-ec', UNPACK, sample.home], { cwd: stack.home });
        await stack.restart();
        await assertWhole();
      });

      it('is restored from an encrypted backup', async () => {
        await restore(sample.encrypted, PASSPHRASE);
        await assertWhole();
      });

      // The credentials that it lacks are kept from the one before.
      it('is restored from a backup without secrets', async () => {
        await restore(sample.plain);
        const holdsNoSecret = ({ path }) => !/^\/api\/(providers|subscriptions)/.test(path);
        await assertSameAnswers(answers.filter(holdsNoSecret), asPerson);
      });
    });
});
