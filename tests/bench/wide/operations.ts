// Times every operation of the OpenAPI document, by whatever means a Caller has.

import assert from 'node:assert/strict';
import { addPerson, unique, type Person } from '../../support/fixtures.ts';
import { inputFor, inputSchema, kindOf, type World } from '../../support/world.ts';
import { BY_A_NEWCOMER, ONLY_AT_THE_END, outsideWork, REFUSED, UNTIMED } from './exceptions.ts';
import { PREPARATIONS, type Prepared } from './preparations.ts';
import { LARGEST_KINDS, newScene, onBoth, onLargest } from './site.ts';
import type { Both, Scene, Site } from './site.ts';
import type { Timings } from './timings.ts';

export interface Outcome {
  ms: number;
  /** What it said, if it was refused. */
  refusal?: string;
}

export interface Call extends Prepared {
  person: Person;
  operation;
  world: World;
  input: object;
}

export type Caller = (call: Call) => Promise<Outcome>;

interface Case {
  name: string;
  operation;
  asAdmin: boolean;
  /** Added to the smallest valid input. */
  more?: object;
}

/** For searches: what nearly every generated text has, what few have, and what none has. */
const WORDS = ['the', 'backup', 'sandbox budget', 'nowhere0', 'the nowhere0'];

/** Inputs that make an operation dearer, and that no choice or flag leads to. */
const DEARER: Record<string, object[]> = {
  usage_show: [{ from: '2000-01-01' }],
  users_update: [{ active: false }],
  budgets_create: [{ period: 'month' }],
  ledger_list: [{ model: 'unused' }],
  audit_list: [{ action: 'backups' }],
  retention_preview: ['chats', 'usage', 'audit'].map((kind) => ({ [`${kind}_days`]: 300 })),
};

const isRead = ({ method }) => method === 'GET';

function plainCase(operation): Case {
  return { name: operation.operationId, operation, asAdmin: operation['x-access'] === 'admin' };
}

/** Each choice of each of a read's filters, one at a time. */
function choicesOf(operation) {
  return Object.entries(inputSchema(operation).properties).flatMap(([field, schema]) => {
    const { type, enum: choices = [], default: usual } = schema as Record<string, never>;
    const values: unknown[] = field === 'q' ? WORDS : type === 'boolean' ? [true, false] : choices;
    return values.filter((value) => value !== usual).map((value) => ({ [field]: value }));
  });
}

/** An export's filters are its list's. */
function variantsOf(plain: Case): Case[] {
  if (outsideWork(plain.name) || plain.name.endsWith('_export')) return [];
  const choices = isRead(plain.operation) ? choicesOf(plain.operation) : [];
  return [...choices, ...(DEARER[plain.name] ?? [])].map((more) => {
    const [[field, value]] = Object.entries(more);
    return { ...plain, name: `${plain.name} ${field}=${value}`, more };
  });
}

/** Its summary says if an admin is shown more. */
function asBothRoles(one: Case): Case[] {
  const differs = !one.asAdmin && /admin/i.test(one.operation.summary);
  return differs ? [one, { ...one, name: `${one.name}, as an admin`, asAdmin: true }] : [one];
}

async function callerOf({ operation, asAdmin }: Case, scene: Scene) {
  if (!BY_A_NEWCOMER.test(operation.operationId)) return asAdmin ? scene.admin : scene.member;
  return addPerson(scene.stack);
}

function inputOf({ operation, more }: Case, { email, password }: Person, { world }: Scene) {
  const input = { ...inputFor(operation, world), ...more };
  if (!BY_A_NEWCOMER.test(operation.operationId)) return input;
  const own = { email, password, current_password: password, new_password: unique('password-') };
  return Object.fromEntries(Object.keys(input).map((key) => [key, own[key] ?? input[key]]));
}

async function callOnce(call: Caller, one: Case, scene: Scene) {
  const { operation } = one;
  const id = operation.operationId;
  const person = await callerOf(one, scene);
  const prepared = (await PREPARATIONS[id]?.(scene, person)) ?? {};
  const input = prepared.input ?? inputOf(one, person, scene);
  const ids = { ...scene.world.ids, ...(prepared.id && { [kindOf(operation)!]: prepared.id }) };
  const world = { ...scene.world, ids };
  const { ms, refusal } = await call({ ...prepared, person, operation, world, input });
  if (id === 'stop_engage') await scene.admin.delete('/api/stop');
  return { ms, refusal: id in REFUSED ? undefined : refusal };
}

const titleOf = ({ name, operation: { operationId: id } }: Case) =>
  id in REFUSED ? `${name}, refused as ${REFUSED[id]}` : name;

export class OperationTimer {
  private readonly cases: Case[];

  constructor(
    private readonly sites: Both<Site>,
    private readonly call: Caller,
    private readonly timings: Timings,
    isWanted: (operation) => boolean = () => true,
  ) {
    this.cases = sites[0].member.contract.operations
      .filter((operation) => !(operation.operationId in UNTIMED) && isWanted(operation))
      .map(plainCase);
  }

  private get reads() {
    return this.cases.filter(({ operation }) => isRead(operation));
  }

  async timeReads(scenes: Both<Scene>, times: number) {
    for (const one of this.reads.flatMap(asBothRoles)) await this.timeRead(one, scenes, times);
  }

  /** The reads again with filters, and on the largest records. */
  async timeVariants(scenes: Both<Scene>, times: number) {
    for (const one of this.reads.flatMap(variantsOf).flatMap(asBothRoles))
      await this.timeRead(one, scenes, times);
    const largest = await onBoth(scenes, onLargest);
    for (const one of this.reads.filter((c) => LARGEST_KINDS.includes(kindOf(c.operation)!)))
      await this.timeRead({ ...one, name: `${one.name}, of the largest` }, largest, times);
  }

  /** Calls each write once. One that finds its record used up by another waits for new records. */
  async timeWrites(isWanted: (name: string) => boolean = () => true) {
    const plain = this.cases.filter((c) => !isRead(c.operation) && c.name !== ONLY_AT_THE_END);
    const writes = [...plain, ...plain.flatMap(variantsOf)].filter((one) => isWanted(titleOf(one)));
    const deletes = writes.filter(({ operation }) => operation.method === 'DELETE');
    let left = [...writes.filter((one) => !deletes.includes(one)), ...deletes];
    while (left.length > 0) {
      const scenes = (await Promise.all(this.sites.map(newScene))) as Both<Scene>;
      const refusals = new Map<Case, string>();
      for (const one of left) {
        const [a, b] = await onBoth(scenes, (scene) => callOnce(this.call, one, scene));
        const refusal = a.refusal ?? b.refusal;
        if (refusal !== undefined) refusals.set(one, `${one.name}: ${refusal}`);
        else this.timings.add(titleOf(one), [a.ms, b.ms], outsideWork(one.name));
      }
      assert.ok(refusals.size < left.length, `Untimed:\n${[...refusals.values()].join('\n')}`);
      left = [...refusals.keys()];
    }
  }

  /** Writes that touch all passages or use up the member's largest records, and at last the member. */
  async timeUsingUp(scenes: Both<Scene>) {
    const largest = await onBoth(scenes, onLargest);
    const deletes = ['embeddings_clear', 'chats_delete', 'agents_delete', 'users_erase'];
    for (const name of [ONLY_AT_THE_END, ...deletes]) {
      const one = this.cases.find((each) => each.name === name)!;
      for (const { world, member } of largest) world.ids.users = member.id;
      this.timings.add(`${name}, of the largest`, await this.time(one, largest));
    }
  }

  private time(one: Case, scenes: Both<Scene>) {
    return onBoth(scenes, async (scene) => {
      const { ms, refusal } = await callOnce(this.call, one, scene);
      assert.equal(refusal, undefined, `${one.name} is untimed: ${refusal}`);
      return ms;
    });
  }

  private timeRead(one: Case, scenes: Both<Scene>, times: number) {
    const excuse = outsideWork(one.operation.operationId);
    return this.timings.take(titleOf(one), times, () => this.time(one, scenes), excuse);
  }
}
