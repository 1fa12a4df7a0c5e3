// People, providers, agents and chats, made through the API.

import { randomBytes, randomUUID } from 'node:crypto';
import pg from 'pg';
import type { FakeModel, FakeOptions } from '../fakes/model.ts';
import { answerTo, Gate } from '../fakes/scripts.ts';
import { Chat } from './chat.ts';
import { Client } from './client.ts';
import { run } from './launcher.ts';
import type { Stack } from './stack.ts';

export const unique = (prefix: string) => prefix + randomBytes(5).toString('hex');

export const range = (length: number) => Array.from({ length }, (_, i) => i);

/** Calls the API with a token; `browser` does so with the login cookie. */
export class Person extends Client {
  private constructor(
    readonly id: string,
    readonly email: string,
    readonly password: string,
    readonly token: string,
    readonly browser: Client,
  ) {
    super(browser.url, browser.contract, { authorization: `Bearer ${token}` });
  }

  static async logIn(nobody: Client, email: string, password: string) {
    const browser = await nobody.logIn(email, password);
    const { id } = await browser.get('/api/me');
    const { token } = await browser.create('/api/tokens', { name: 'tests' });
    return new Person(id, email, password, token, browser);
  }
}

type Role = 'admin' | 'member' | 'viewer';

/** Someone whom the admin has added through the API, for tests of accounts and passwords. */
export async function addPerson(stack: Stack, role: Role = 'member') {
  const name = unique(role);
  const account = { email: `${name}@example.com`, password: unique('password-') };
  await stack.admin.create('/api/users', { ...account, name, role });
  return Person.logIn(stack.nobody, account.email, account.password);
}

/** A UUID of version 7, which sorts among Covey's own by when it was made. */
function newId() {
  return `${Date.now().toString(16).padStart(12, '0')}7fff${randomUUID().slice(19).replace('-', '')}`;
}

/**
 * The statement that puts someone straight into the database. A hash names its own cost, and this
 * one's is the least: Covey's would take a fifth of a second for each person.
 */
export async function personInsertion(name: string, role: Role, email: string, password: string) {
  const hashing = run('argon2', [unique('salt'), '-id', '-t', '1', '-k', '8', '-e']);
  hashing.child.stdin!.end(password);
  const hash = (await hashing).stdout.trim();
  const values = [newId(), email, name, role, hash].map((value) => pg.escapeLiteral(value));
  return `INSERT INTO users (id, email, name, role, password_hash) VALUES (${values.join()})`;
}

/** Someone put straight into the database, who then logs in. */
export async function newPerson(stack: Stack, role: Role = 'member') {
  const name = unique(role);
  const [email, password] = [`${name}@example.com`, unique('password-')];
  await stack.sql(await personInsertion(name, role, email, password));
  return Person.logIn(stack.nobody, email, password);
}

/** A fake model's price, in dollars for a million tokens. */
export const PRICES = { input_usd_per_mtok: 2, output_usd_per_mtok: 10, cached_usd_per_mtok: 0.5 };

export function newProvider(admin: Client, model: FakeModel, fields = {}) {
  const models = model.ids.map((id) => ({ id, context_tokens: model.contextTokens, ...PRICES }));
  const provider = { name: unique('provider-'), ...model.endpoint, models, ...fields };
  return admin.create('/api/providers', provider);
}

export function newAgent(owner: Client, provider, fields = {}) {
  const agent = { name: unique('agent-'), provider_id: provider.id, model: provider.models[0].id };
  return owner.create('/api/agents', { ...agent, ...fields });
}

export interface SceneOptions extends FakeOptions {
  /** Who owns the agent and the chat; the admin unless given. */
  owner?: Client;
  /** Fields for the provider and for the agent. */
  provider?: object;
  agent?: object;
}

/** A fake model of its own, with a team provider, an agent and an empty chat. */
export async function newScene(stack: Stack, options: SceneOptions = {}) {
  const owner = options.owner ?? stack.admin;
  const model = await stack.fakeModel(options);
  const provider = await newProvider(stack.admin, model, options.provider);
  const agent = await newAgent(owner, provider, options.agent);
  return { model, provider, agent, chat: await Chat.create(owner, agent.id) };
}

/** A scene whose chat is busy: its first reply has begun, and goes on when the gate is opened. */
export async function newBusyScene(stack: Stack, options?: SceneOptions) {
  const scene = await newScene(stack, options);
  const gate = new Gate();
  scene.model.next(gate.hold());
  const listener = await scene.chat.listen();
  const first = await scene.chat.send('first');
  await listener.untilText(first.run_id, answerTo(''));
  return { ...scene, gate, listener, first };
}

/** The texts of a chat in which the fake has echoed each of these questions in turn. */
export const dialogue = (...questions: string[]) =>
  questions.flatMap((question) => [question, answerTo(question)]);
