// What `make install` puts in place: files, the manual page, completion and the settings file.
// `make test-install` runs the installed Covey.

import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { BIN, cleanEnv, ROOT, run, type Env } from '../support/launcher.ts';

describe('an installation', () => {
  const root = fs.mkdtempSync(join(tmpdir(), 'covey-staged-'));
  const settings = join(root, 'etc/default/covey');
  const share = join(root, 'usr/local/share');
  const env = { ...cleanEnv(), HOME: root, PATH: `${BIN}:${process.env.PATH}`, LANG: 'C.UTF-8' };
  const output = async (program: string, args: string[], more: Env = {}) =>
    (await run(program, args, { cwd: root, env: { ...env, ...more } })).stdout;
  const install = (...args: string[]) =>
    output(join(ROOT, 'deploy/package/install'), args, { PREFIX: '/usr/local', DESTDIR: root });

  before(() => install());
  after(() => fs.rmSync(root, { recursive: true }));

  it('has a manual page with every command of the help', async () => {
    const page = join(share, 'man/man1/covey.1.gz');
    const { stdout, stderr } = await run('man', ['--warnings', '--local-file', page], {
      env: { ...env, MANWIDTH: '200' },
    });
    assert.equal(stderr, '');
    const words = async (...typed: string[]) =>
      (await output('covey', ['--complete', ...typed])).match(/^\S+/gm)!;
    for (const word of await words('')) assert.ok(stdout.includes(`covey ${word} `), word);
    for (const verb of await words('chats', ''))
      assert.ok(stdout.includes(`covey chats ${verb} `), verb);
    assert.match(stdout, /--agent TEXT\s+The agent/);
    assert.match(stdout, /--passphrase-file=FILE\s+Read/);
    assert.match(stdout, /\/etc\/default\/covey/);
  });

  const completers: Record<string, (line: string) => Promise<string>> = {
    bash: (line) =>
      output('bash', [
        '-c',
        `source ${share}/bash-completion/completions/covey; COMP_WORDS=(${line.replace(/ $/, " ''")})
         COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _covey; printf '%s\n' "\${COMPREPLY[@]}"`,
      ]),
    fish: (line) =>
      output('fish', [
        '--no-config',
        '-c',
        `source ${share}/fish/vendor_completions.d/covey.fish; complete -C '${line}'`,
      ]),
    // zsh completes only at a terminal, so the Tab key is pressed on one.
    zsh: (line) =>
      output(
        'zsh',
        [
          '-fc',
          `zmodload zsh/zpty; zpty shell zsh -f
         zpty -w shell 'fpath+=${share}/zsh/site-functions; autoload compinit; compinit -u -C'
         zpty -w shell $'${line}\\t\\C-aprint -l START \\C-e END'
         zpty -r shell printed $'*\\nEND*'; print -r -- "\${printed##*START}" | tail -n 3 | head -n 2 | grep -v END | tail -n 1`,
        ],
        { TERM: 'dumb' },
      ),
  };
  for (const [shell, complete] of Object.entries(completers))
    it(`completes nouns, verbs, flags and choices in ${shell}`, async () => {
      for (const [line, word] of [
        ['covey rot', 'rotate-key'],
        ['covey provid', 'providers'],
        ['covey restore --un', '--undo'],
        ['covey agents cre', 'create'],
        ['covey run hello --att', '--attach'],
        ['covey budgets create --period mo', 'month'],
      ])
        assert.equal((await complete(line)).trim().split('\t')[0], word, line);
    });

  describe('its settings file', () => {
    /** Gives the environment that the launcher would get. */
    async function load(text: string, given: Env = {}) {
      const deploy = join(root, 'usr/local/lib/covey/deploy');
      fs.writeFileSync(
        join(deploy, '../installation'),
        `LAUNCH_SETTINGS=${settings}\nCOVEY_HOME=/var/lib/covey\n`,
      );
      fs.writeFileSync(settings, text);
      const script = `source ${deploy}/lib/settings.sh; source ${deploy}/lib/installed.sh; load_installed_settings; jq -n env`;
      return JSON.parse(
        await output('bash', ['-euc', script], { LAUNCH_DEPLOY: deploy, ...given }),
      );
    }

    it('is read as people write it, and never run', async () => {
      const loaded = await load(
        '\uFEFFA=1\r\n\r\n # note\r\nexport B = "x # y" \r\nC=$(id)`id`\\n\nD=\'\'\nE=a=b#c',
      );
      assert.deepEqual(
        [loaded.A, loaded.B, loaded.C, loaded.D, loaded.E],
        ['1', 'x # y', '$(id)`id`\\n', undefined, 'a=b#c'],
      );
      assert.equal(loaded.COVEY_HOME, '/var/lib/covey');
    });

    it('yields to the environment, and is not for another home', async () => {
      assert.equal((await load('COVEY_PORT=1', { COVEY_PORT: '2' })).COVEY_PORT, '2');
      assert.equal((await load('DATABASE_URL=x', { COVEY_HOME: root })).DATABASE_URL, undefined);
    });

    it('names a line that it cannot read', async () => {
      await assert.rejects(load('A=1\nCOVEY_PORT 80'), {
        code: 78,
        stderr: /Line 2 of .* not NAME=VALUE/,
      });
      await assert.rejects(load('COVEY_PORT=80 # mine'), { code: 78, stderr: /a line of its own/ });
    });
  });

  it('keeps the settings when installed again, and nothing else when removed', async () => {
    fs.writeFileSync(settings, 'COVEY_PORT=9000\n');
    await install();
    await install('--remove');
    assert.equal(await output('find', ['etc', 'usr', '!', '-type', 'd']), 'etc/default/covey\n');
    assert.equal(fs.readFileSync(settings, 'utf8'), 'COVEY_PORT=9000\n');
  });
});
