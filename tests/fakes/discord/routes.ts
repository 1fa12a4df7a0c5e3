// The fake's HTTP API: what each route checks and does.

import type { Gateway } from './gateway.ts';
import { Channel, Permission, Refusal, snowflake, type World } from './world.ts';

const EPHEMERAL = 1 << 6;
const NONCE_MS = 3 * 60_000;
const TOKEN_MS = 15 * 60_000;

const length = (text = '') => [...text].length;

function demand(condition: unknown, field: string) {
  if (condition) return;
  const errors = { [field]: { _errors: [{ code: 'BASE_TYPE_BAD_LENGTH', message: 'Invalid.' }] } };
  throw new Refusal(400, 50035, 'Invalid Form Body', { errors });
}

export class Routes {
  /** Whether the address passes Discord's trial of an interactions endpoint. */
  tryEndpoint: (url: string) => Promise<boolean>;
  /** How often each message has been edited. */
  readonly edits = new Map<string, number>();
  readonly nonces = new Map();

  constructor(
    private readonly world: World,
    private readonly gateway: Gateway,
  ) {}

  /** Each takes the request, and then the path's parameters. Nothing returned means 204. */
  readonly table = {
    'GET /users/@me': () => this.world.bot,
    'GET /users/@me/guilds': () => {
      const { guild, permissions } = this.world;
      return guild.joined ? [{ ...guild, permissions: String(permissions) }] : [];
    },
    'GET /gateway/bot': () => ({
      url: this.gateway.url ?? this.world.url.replace('http', 'ws'),
      shards: 1,
      session_start_limit: {
        total: 1000,
        remaining: this.gateway.remainingStarts,
        reset_after: 3_600_000,
        max_concurrency: 1,
      },
    }),

    'GET /applications/@me': () => this.world.application,
    'PATCH /applications/@me': async ({ body: { interactions_endpoint_url: url } }) => {
      demand(url === null || (await this.tryEndpoint(url)), 'interactions_endpoint_url');
      return Object.assign(this.world.application, { interactions_endpoint_url: url });
    },
    'GET /applications/{}/commands': () => this.world.commands,
    'PUT /applications/{}/commands': ({ body }, application_id) => {
      if (application_id !== this.world.application.id)
        throw new Refusal(403, 50001, 'Missing Access');
      demand(Array.isArray(body) && body.length <= 100, 'commands');
      for (const { name, description } of body) {
        demand(/^[-_\p{Ll}\p{N}]{1,32}$/u.test(name), 'name');
        demand(description && length(description) <= 100, 'description');
      }
      this.world.commands = body.map((given) => ({ id: snowflake(), application_id, ...given }));
      return this.world.commands;
    },

    'GET /channels/{}/messages': ({ query }, channel) => {
      const limit = Number(query.get('limit') ?? 50);
      demand(limit >= 1 && limit <= 100, 'limit');
      const { messages } = this.room(channel);
      const after = query.get('after');
      const page = after
        ? messages.filter(({ id }) => BigInt(id) > BigInt(after)).slice(0, limit)
        : messages.slice(-limit);
      if (!this.world.may(channel, Permission.history)) return [];
      return page.reverse().map((message) => this.world.redact(message, this.world.readsContent));
    },
    'POST /channels/{}/messages': (request, channel) => this.create(request, channel),
    'PATCH /channels/{}/messages/{}': ({ body }, channel, id) => {
      const message = this.message(channel, id);
      if (message.author.id !== this.world.bot.id)
        throw new Refusal(403, 50005, 'Cannot edit a message authored by another user');
      const { content = message.content, components = message.components } = this.check(body);
      this.edits.set(id, (this.edits.get(id) ?? 0) + 1);
      const edited_timestamp = new Date().toISOString();
      return Object.assign(message, { content, components, edited_timestamp });
    },
    'POST /channels/{}/messages/{}/threads': ({ body: { name } }, channel, id) => {
      this.message(channel, id);
      if (this.room(channel).channel.type !== Channel.text)
        throw new Refusal(400, 50024, 'Cannot execute action on this channel type');
      this.need(channel, Permission.createThreads);
      demand(name?.trim() && length(name) <= 100, 'name');
      if (this.world.channels.has(id))
        throw new Refusal(400, 160004, 'A thread has already been created for this message');
      return this.world.addThread(channel, id, name);
    },
    'POST /channels/{}/typing': (_, channel) => void this.room(channel).typing++,

    'POST /interactions/{}/{}/callback': ({ body }, _, token) => this.respond(token, body),
    'PATCH /webhooks/{}/{}/messages/@original': ({ body }, application, token) => {
      const interaction = this.responded(application, token);
      if (interaction.response.type === 6)
        this.world.violations.push('An answer overwrote the message that has the button');
      return this.answer(interaction, body, interaction.response.data?.flags, 0);
    },
    'POST /webhooks/{}/{}': ({ body }, application, token) => {
      const interaction = this.responded(application, token);
      return this.answer(interaction, body, body.flags, interaction.answers.length);
    },
  };

  /** Takes an interaction's first response, by whichever way it came. */
  respond(token: string, response) {
    const interaction = this.world.interactions.get(token);
    if (interaction?.response)
      throw new Refusal(400, 40060, 'Interaction has already been acknowledged.');
    if (!interaction || Date.now() > interaction.sentAt + interaction.patienceMs)
      throw new Refusal(404, 10062, 'Unknown interaction');
    demand((interaction.type === 3 ? [4, 5, 6, 7] : [4, 5]).includes(response.type), 'type');
    interaction.response = response;
    if (response.type === 4) this.answer(interaction, response.data, response.data.flags, 0);
  }

  private responded(application: string, token: string) {
    const interaction = this.world.interactions.get(token);
    if (application !== this.world.application.id || !interaction?.response)
      throw new Refusal(404, 10015, 'Unknown Webhook');
    if (Date.now() > interaction.sentAt + TOKEN_MS)
      throw new Refusal(401, 50027, 'Invalid Webhook Token');
    return interaction;
  }

  private answer(interaction, body, flags: number, index: number) {
    const { content } = this.check(body);
    if (!content?.trim()) throw new Refusal(400, 50006, 'Cannot send an empty message');
    if (!(flags & EPHEMERAL)) this.world.violations.push('An answer was shown to everyone');
    interaction.answers[index] = content;
    const { channel_id } = interaction;
    return { id: snowflake(), channel_id, type: 20, author: this.world.bot, content, flags };
  }

  private room(channel: string) {
    const room = this.world.channels.get(channel);
    if (!room) throw new Refusal(404, 10003, 'Unknown Channel');
    if (!this.world.may(channel, Permission.view)) throw new Refusal(403, 50001, 'Missing Access');
    return room;
  }

  private message(channel: string, id: string) {
    const message = this.room(channel).messages.find((message) => message.id === id);
    if (!message) throw new Refusal(404, 10008, 'Unknown Message');
    return message;
  }

  private need(channel: string, permission: bigint) {
    if (!this.world.may(channel, permission)) throw new Refusal(403, 50013, 'Missing Permissions');
  }

  /** What holds for any message, new or edited. */
  private check(body) {
    demand(length(body.content) <= 2000, 'content');
    const rows = body.components ?? [];
    const buttons = rows.flatMap((row) => row.components);
    demand(rows.length <= 5, 'components');
    for (const { type, components } of rows)
      demand(type === 1 && components.length >= 1 && components.length <= 5, 'components');
    for (const { type, style, label, custom_id } of buttons) {
      demand(type === 2 && style >= 1 && style <= 4 && label && length(label) <= 80, 'label');
      demand(custom_id && length(custom_id) <= 100, 'custom_id');
    }
    demand(new Set(buttons.map(({ custom_id }) => custom_id)).size === buttons.length, 'custom_id');

    const { parse = [], users, roles, replied_user } = body.allowed_mentions ?? { parse: ['all'] };
    if (parse.length > 0 || users || roles || replied_user)
      this.world.violations.push('A message could have pinged someone');
    return body;
  }

  private create({ body, files }, channelId: string) {
    const { world } = this;
    const { channel, messages } = this.room(channelId);
    const { content = '', components = [], flags = 0, nonce, enforce_nonce } = this.check(body);
    const reference = body.message_reference;
    demand(String(nonce ?? '').length <= 25, 'nonce');
    for (const { id } of body.attachments ?? []) demand(files[id], 'attachments');
    if (!content.trim() && files.length + components.length === 0)
      throw new Refusal(400, 50006, 'Cannot send an empty message');
    if (files.some((file) => file.content.length > 10 * 2 ** 20))
      throw new Refusal(413, 40005, 'Request entity too large');

    if (channel.blocked) throw new Refusal(403, 50007, 'Cannot send messages to this user');
    const inThread = channel.type === Channel.thread;
    this.need(channelId, inThread ? Permission.sendInThreads : Permission.send);
    if (files.length > 0) this.need(channelId, Permission.attach);
    if (reference && !world.may(channelId, Permission.history))
      throw new Refusal(400, 160002, 'Cannot reply without permission to read message history');
    const isReply = messages.some(({ id }) => id === reference?.message_id);
    demand(!reference || isReply || reference.fail_if_not_exists === false, 'message_reference');

    const earlier = enforce_nonce && this.nonces.get(nonce);
    if (earlier && earlier.at > Date.now() - NONCE_MS)
      return { ...this.message(earlier.message.channel_id, earlier.message.id), nonce };

    const fields = { content, components, flags, ...(isReply && { message_reference: reference }) };
    const message = world.addMessage(channelId, world.bot, fields, files);
    if (nonce !== undefined) this.nonces.set(nonce, { message, at: Date.now() });
    world.announce({ ...message, nonce });
    return { ...message, nonce };
  }
}
