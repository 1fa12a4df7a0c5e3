// What the API says of stored records: taking it down, and comparing a later Covey's with it.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import type { Client, Response } from '../support/client.ts';
import type { Person } from '../support/fixtures.ts';
import { inputSchema } from '../support/world.ts';
import type { Answer } from './sample.ts';

const NOT_KEPT = [
  // They tell of the program or of the moment.
  /^(health|presets|platforms|starters|tools|manual|metrics|usage|queues|events|openai|setup|code)_/,
  /_(templates|kinds|scopes|events|export|guide|local-models|offered|callback|start)$/,
  // What they list is meant to go in time, or to be pushed off the page.
  /^(audit_|backups_|conversations_|deliveries_|edits_list|webhooks_receipts)/,
];

/** Fields that change with the day, the address or the reading itself. */
const PASSING = /^(next|last_used_at|last_login_at|milliseconds|redirect_uri|spent_\w+|resets_at)$/;

function bodyOf({ body, bytes }: Response) {
  if (!body) return createHash('sha256').update(bytes).digest('hex');
  return JSON.parse(JSON.stringify(body, (key, value) => (PASSING.test(key) ? undefined : value)));
}

/** Reads each list that needs no input, and all that can be read of each record in it. */
export async function readEverything(people: Person[]) {
  const reads = people[0].contract.operations.filter(
    (operation) =>
      operation.method === 'GET' &&
      !NOT_KEPT.some((names) => names.test(operation.operationId)) &&
      inputSchema(operation).required.length === 0,
  );
  const answers = new Map<string, Answer>();

  async function visit(person: Person, path: string) {
    const response = await person.request('GET', path);
    if (response.status !== 200 || response.body?.items?.length === 0) return;
    const answer = { email: person.email, path, body: bodyOf(response) };
    const key = JSON.stringify([path, answer.body]);
    if (answers.has(key)) return;
    answers.set(key, answer);

    const prefixes = [`${path}/{id}`, ...(path === '/api/projects' ? ['/api/folders/{id}'] : [])];
    const parts = reads.filter((read) => prefixes.some((prefix) => read.path.startsWith(prefix)));
    for (const { id } of response.body?.items ?? [])
      for (const part of id ? parts : []) await visit(person, part.path.replace('{id}', id));
  }

  for (const person of people)
    for (const { path } of reads) if (!path.includes('{')) await visit(person, path);
  // Only a part of the log, to which reading adds nothing.
  await visit(people[0], '/api/audit?action=schedules');
  return [...answers.values()];
}

/** The first place where something that was there is gone or different. Additions do no harm. */
function firstLoss(old, now, place = ''): string | undefined {
  if (typeof old !== 'object' || old === null || typeof now !== 'object' || now === null)
    return old === now
      ? undefined
      : `${place} was ${JSON.stringify(old)}, and is ${JSON.stringify(now)}`;
  const twinOf = (key: string) =>
    Array.isArray(old) && old[key]?.id ? now.find(({ id }) => id === old[key].id) : now[key];
  for (const key of Object.keys(old)) {
    const loss = firstLoss(old[key], twinOf(key), `${place}/${key}`);
    if (loss) return loss;
  }
}

export async function assertSameAnswers(answers: Answer[], clientOf: (email: string) => Client) {
  assert.ok(answers.length > 0);
  const losses: string[] = [];
  for (const { email, path, body } of answers) {
    const loss = firstLoss(body, bodyOf(await clientOf(email).request('GET', path)));
    if (loss) losses.push(`${path}: ${loss}`.slice(0, 300));
  }
  assert.deepEqual(losses, []);
}
