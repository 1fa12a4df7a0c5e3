// People, providers, agents and chats, made through the API.

import { randomBytes } from 'node:crypto';
import type { FakeModel, FakeOptions } from '../fakes/model.ts';
import { answerTo, Gate } from '../fakes/scripts.ts';
import { Chat } from './chat.ts';
import { Client } from './client.ts';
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

export async function newPerson(stack: Stack, role: 'admin' | 'member' | 'viewer' = 'member') {
  const name = unique(role);
  const account = { email: `${name}@example.com`, password: unique('password-') };
  await stack.admin.create('/api/users', { ...account, name, role });
  return Person.logIn(stack.nobody, account.email, account.password);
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
