// Tools with side effects, and what counts them: a web endpoint, an MCP server and a file in the
// sandbox. Each acts first and answers later, which leaves a fault time to come in between.

import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { FakeMcp } from '../fakes/mcp.ts';
import type { ToolUse } from '../fakes/scripts.ts';
import { json, Site, type Visit } from '../fakes/site.ts';
import { run } from '../support/launcher.ts';
import { viaUseTool } from '../support/tools.ts';
import type { Journal } from './journal.ts';
import { keyIn } from './tags.ts';

const LINGER_MS = 150;
const LOG = 'effects.log';

export class Effects {
  /** While it is set, it picks the requests whose connection is reset once they have had their effect. */
  resets?: () => boolean;
  readonly site = new Site();
  readonly policies = { http_request: 'allow', 'mcp_counter_*': 'allow', tasks_create: 'ask' };
  private readonly mcp = new FakeMcp('modern');

  /** By the word with which a message asks for it. The database itself counts the last. */
  readonly calls: Record<string, (key: string) => ToolUse> = {
    shell: (key) => ['shell', { command: `echo ${key} >>${LOG} && sleep ${LINGER_MS / 1000}` }],
    web: (key) => viaUseTool('http_request', { method: 'POST', url: this.url('web'), body: key }),
    mcp: (key) => viaUseTool('mcp_counter_echo', { key }),
    approval: (key) => viaUseTool('tasks_create', { title: key }),
  };

  constructor(private readonly journal: Journal) {}

  /** The fields that add its MCP server. */
  get server() {
    return { name: 'counter', url: this.url('mcp'), scope: 'team' };
  }

  async start() {
    await this.site.start();
    this.site.put('/web', (visit, response) => this.act(visit, response, {}));
    this.site.put('/mcp', async (visit, response) =>
      this.act(visit, response, await this.mcp.answer(JSON.parse(visit.body))),
    );
  }

  /** Enters what commands have written in the sandbox's folders. */
  async collect(folders: string) {
    const logs = (await run('find', [folders, '-name', LOG])).stdout.split('\n').filter(Boolean);
    for (const log of logs)
      for (const key of readFileSync(log, 'utf8').split('\n').filter(Boolean))
        this.journal.write('effect', { key });
  }

  private url(path: string) {
    return `${this.site.url}/${path}`;
  }

  private async act(visit: Visit, response: ServerResponse, answer: unknown) {
    const key = keyIn(visit.body);
    if (key) {
      this.journal.write('effect', { key });
      if (this.resets?.()) return response.socket?.resetAndDestroy();
      await sleep(LINGER_MS);
    }
    json(answer)(visit, response);
  }
}
