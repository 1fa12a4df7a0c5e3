// Someone who follows a page of the manual, and the fakes that stand for the internet.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FakeModel } from '../fakes/model.ts';
import { Site } from '../fakes/site.ts';
import { Chat } from '../support/chat.ts';
import { newAgent, newPerson, newProvider, type Person } from '../support/fixtures.ts';
import { GitHost } from '../support/git.ts';
import type { Env } from '../support/launcher.ts';
import { Shell } from '../support/manual.ts';
import { serveGit } from '../support/skills.ts';
import type { Stack } from '../support/stack.ts';

/** What a page prints, and what its reader would type there. */
export type Edit = [printed: string | RegExp, meant: string];

export class Outside {
  readonly site = new Site();
  readonly git = new GitHost();
  /** The same repositories, with no credential. */
  openGit!: Awaited<ReturnType<typeof serveGit>>;
  /** For the stack, once this has started. */
  readonly env: Env = {};
  private readonly endings: (() => unknown)[] = [];

  async start() {
    await Promise.all([this.site.start(), this.git.start()]);
    this.openGit = await serveGit(() => this.git.root);
    this.keep(this.openGit.server);
    const addresses = [this.site, this.git, this.openGit].map(({ address }) => address);
    Object.assign(this.env, this.git.env, { COVEY_ALLOW_ADDRESSES: addresses.join() });
  }

  /** Has another fake stopped with these. */
  keep<T extends { stop(): unknown } | { close(): unknown }>(fake: T) {
    this.endings.push(() => ('stop' in fake ? fake.stop() : fake.close()));
    return fake;
  }

  async stop() {
    this.site.stop();
    this.git.stop();
    await Promise.all(this.endings.map((end) => end()));
  }
}

export class Reader {
  readonly shell: Shell;

  private constructor(
    readonly stack: Stack,
    readonly outside: Outside,
    readonly me: Person,
    readonly model: FakeModel,
  ) {
    this.shell = new Shell(stack, me);
  }

  static async arrive(stack: Stack, outside: Outside) {
    await stack.ready();
    return new Reader(stack, outside, await newPerson(stack, 'admin'), await stack.fakeModel());
  }

  save(name: string, content: string | Buffer) {
    writeFileSync(join(this.shell.folder, name), content);
  }

  read(name: string) {
    return readFileSync(join(this.shell.folder, name), 'utf8');
  }

  /** Gives a word of shell for what the reader finds elsewhere while the commands run. */
  looksUp(find: () => Promise<string>) {
    void find().then((found) => this.save('found', found));
    return '"$(for _ in {1..300}; do [ -s found ] && break; sleep 0.1; done; cat found)"';
  }

  async agent(name: string, visibility = 'private') {
    return newAgent(this.me, await newProvider(this.me, this.model), { name, visibility });
  }

  async project(name: string, files: Record<string, string> = {}) {
    const project = await this.me.create('/api/projects', { name });
    for (const [path, text] of Object.entries(files))
      await this.me.expect(200, 'POST', `/api/folders/${project.id}/file`, { path, text });
    return project;
  }

  async chat(fields = {}) {
    return Chat.create(this.me, (await this.agent('Assistant', 'team')).id, fields);
  }
}
