// A strict Slack on loopback, and the people in it.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { eventually } from '../support/eventually.ts';
import type { FakePlatform, Place, SayOptions, Shown } from './platform.ts';
import { Api } from './slack/api.ts';
import { blocksOf } from './slack/content.ts';
import { Sockets, Webhooks, type Transport } from './slack/transports.ts';
import { newId, Workspace, type Message } from './slack/workspace.ts';

export interface SlackOptions {
  /** 'connection' is Socket Mode. */
  transport?: 'webhook' | 'connection';
  rateLimits?: boolean;
  /** With false, the app is not told of its own posts, and a mention comes only once. */
  echoes?: boolean;
}

export interface SlackPlace extends Place {
  channel: string;
  thread?: string;
}

export interface SlackSayOptions extends SayOptions {
  /** The text is in Slack's markup already. */
  raw?: boolean;
  /** Added to the event. */
  fields?: object;
}

const escape = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

const buttonsOf = (message: Message) => blocksOf(message).flatMap((block) => block.elements ?? []);

export class FakeSlack implements FakePlatform {
  readonly space = new Workspace();
  readonly webhooks = new Webhooks(this.space);
  readonly sockets = new Sockets(this.space);
  readonly violations = this.space.violations;
  readonly api: Api;
  private readonly transport: Transport;
  private readonly server = createServer((request, response) => this.api.serve(request, response));
  private port = 0;
  private mentions = 0;

  private constructor(private readonly options: SlackOptions) {
    this.api = new Api(this.space, options.rateLimits ?? true, () => this.sockets.newUrl());
    this.transport = options.transport === 'connection' ? this.sockets : this.webhooks;
    this.server.keepAliveTimeout = 0;
    this.server.on('upgrade', (request, stream, head) =>
      this.sockets.upgrade(request, stream, head),
    );
    if (options.echoes !== false)
      this.space.onPost = (channel, message) =>
        void this.emit(this.eventFor(channel, message)).catch(() => {});
  }

  static async start(options: SlackOptions = {}) {
    const fake = new FakeSlack(options);
    await fake.setDown(false);
    return fake;
  }

  get input() {
    const { url, botToken, appToken, signingSecret } = this.space;
    const other =
      this.transport === this.sockets ? { app_token: appToken } : { signing_secret: signingSecret };
    return {
      kind: 'slack',
      api_base: `${url}/api`,
      credentials: { bot_token: botToken, ...other },
    };
  }

  get connections() {
    return this.sockets.live.length;
  }

  async attach(coveyUrl: string, connector: { webhook_path: string }) {
    this.webhooks.url = coveyUrl + connector.webhook_path;
    if (this.transport === this.sockets) return void (await eventually(() => this.connections > 0));
    const challenge = newId('');
    const answer = await this.webhooks.deliver('events_api', {
      type: 'url_verification',
      challenge,
    });
    assert.deepEqual(answer, { challenge });
  }

  person(name = 'Someone') {
    const id = newId('U');
    this.space.people.set(id, name);
    return id;
  }

  dm(sender: string): SlackPlace {
    return { isGroup: false, channel: this.space.dmWith(sender) };
  }

  /** Commands can be typed there too, but the bot does not find the channel. */
  dmBetweenPeople(): SlackPlace {
    return { isGroup: false, channel: newId('D') };
  }

  /** In a channel of its own, unless it is to share that of another place. */
  group(beside?: SlackPlace): SlackPlace {
    return { isGroup: true, channel: beside?.channel ?? this.space.newChannel('C') };
  }

  /** Talk that is not for the bot is, in one of its threads, said to someone else. */
  async say(place: SlackPlace, sender: string, text: string, options: SlackSayOptions = {}) {
    const { mention = true, copies = 1, raw = false } = options;
    const addressee = mention ? this.space.bot.user : place.thread && !raw && this.person();
    const message = this.space.add(place.channel, {
      user: sender,
      thread_ts: place.thread,
      text: (place.isGroup && addressee ? `<@${addressee}> ` : '') + (raw ? text : escape(text)),
      files: (options.files ?? []).map(({ name, content }) =>
        this.space.addFile(name, content.length, content),
      ),
    });
    if (place.isGroup) place.thread ??= message.ts;

    const events = this.doubled({ ...this.eventFor(place.channel, message), ...options.fields });
    for (const payload of events.map((event) => this.wrap(event)))
      await Promise.all(
        Array.from({ length: copies }, () => this.transport.deliver('events_api', payload)),
      );
  }

  async press(place: SlackPlace, sender: string, shown: Shown, label: string) {
    const { value } = shown.buttons.find((button) => button.label === label)!;
    const message = this.space.describe(this.space.find(place.channel, shown.id));
    const text = { type: 'plain_text', text: label };
    await this.transport.deliver('interactive', {
      type: 'block_actions',
      team: { id: this.space.team },
      user: { id: sender, username: sender.toLowerCase(), team_id: this.space.team },
      api_app_id: this.space.app,
      container: { type: 'message', channel_id: place.channel, message_ts: shown.id },
      channel: { id: place.channel },
      message,
      trigger_id: newId(''),
      response_url: this.api.newResponseUrl(sender),
      actions: [{ type: 'button', action_id: value, text, value, action_ts: this.space.newTs() }],
    });
  }

  /** Types "/covey text". */
  async command(place: SlackPlace, sender: string, text: string, fields = {}) {
    const answer = await this.transport.deliver('slash_commands', {
      team_id: this.space.team,
      api_app_id: this.space.app,
      channel_id: place.channel,
      user_id: sender,
      command: '/covey',
      text,
      trigger_id: newId(''),
      response_url: this.api.newResponseUrl(sender),
      ...fields,
    });
    if (answer?.text) this.space.whispers.push({ user: sender, text: answer.text });
  }

  emit(event: object) {
    return this.transport.deliver('events_api', this.wrap(event));
  }

  wrap(event: object) {
    const { team, app, bot } = this.space;
    const authorizations = [{ team_id: team, user_id: bot.user, is_bot: true }];
    const stamp = { event_id: newId('Ev'), event_time: Math.floor(Date.now() / 1000) };
    return {
      type: 'event_callback',
      team_id: team,
      api_app_id: app,
      event,
      authorizations,
      ...stamp,
    };
  }

  /** The bot's messages there, as they are stored. */
  posts({ channel, thread }: SlackPlace) {
    const messages = this.space.channels.get(channel) ?? [];
    return messages.filter(
      (each) => each.user === this.space.bot.user && each.thread_ts === thread,
    );
  }

  shown(place: SlackPlace) {
    return this.posts(place).map((message) => ({
      id: message.ts,
      // Blocks hide the text.
      text: message.blocks?.length
        ? message.blocks.map((block) => block.text?.text ?? '').join('')
        : message.text,
      edits: message.edits,
      buttons: buttonsOf(message).map(({ text, value }) => ({ label: text.text, value })),
      files: message.files.map(({ name, content }) => ({ name, content: content! })),
    }));
  }

  whispers(sender: string) {
    return this.space.whispers.filter(({ user }) => user === sender).map(({ text }) => text);
  }

  async setDown(down: boolean) {
    if (down === !this.server.listening) return;
    if (down) {
      const closed = new Promise((resolve) => this.server.close(resolve));
      this.sockets.drop();
      this.server.closeAllConnections();
      return void (await closed);
    }
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
    this.space.url = `http://127.0.0.1:${this.port}`;
  }

  swallowNextPost() {
    return new Promise<void>((resolve) => (this.api.swallow = resolve));
  }

  close() {
    return this.setDown(true);
  }

  private eventFor(channel: string, message: Message) {
    return {
      ...this.space.describe(message),
      ...(message.files.length > 0 && { subtype: 'file_share' }),
      parent_user_id: this.space.messagesIn(channel).find(({ ts }) => ts === message.thread_ts)
        ?.user,
      channel,
      channel_type: channel.startsWith('D') ? 'im' : 'channel',
      event_ts: message.ts,
    };
  }

  /** In a channel a mention makes two events, in either order. */
  private doubled(event) {
    if (event.channel_type === 'im' || !event.text.includes(`<@${this.space.bot.user}>`))
      return [event];
    const mention = { ...event, type: 'app_mention', channel_type: undefined, subtype: undefined };
    if (this.options.echoes === false) return [mention];
    return this.mentions++ % 2 ? [event, mention] : [mention, event];
  }
}
