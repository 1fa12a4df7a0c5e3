// What a Slack workspace holds, with one app installed in it.

import { randomBytes } from 'node:crypto';

export const newId = (prefix: string) => prefix + randomBytes(5).toString('hex').toUpperCase();

export interface StoredFile {
  id: string;
  name: string;
  size: number;
  content?: Buffer;
  isShared?: boolean;
}

export interface Message {
  ts: string;
  thread_ts?: string;
  user: string;
  bot_id?: string;
  text: string;
  mrkdwn?: boolean;
  blocks?;
  attachments?;
  metadata?;
  files: StoredFile[];
  edits: number;
  reactions: Set<string>;
}

/** Ends a method with {"ok": false}. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    readonly details = {},
  ) {
    super(code);
  }
}

export class Workspace {
  readonly team = newId('T');
  readonly app = newId('A');
  readonly bot = { id: newId('B'), user: newId('U'), name: 'covey' };
  readonly botToken = `xoxb-${newId('')}`;
  readonly appToken = `xapp-1-${this.app}-${newId('')}`;
  readonly signingSecret = randomBytes(16).toString('hex');
  readonly scopes = new Set([
    ...['channels', 'groups', 'im', 'mpim'].map((kind) => `${kind}:history`),
    ...['app_mentions:read', 'chat:write', 'commands', 'reactions:write', 'users:read'],
    ...['files:read', 'files:write', 'im:write'],
  ]);

  readonly people = new Map<string, string>();
  readonly channels = new Map<string, Message[]>();
  /** Each person's channel with the bot. */
  readonly dms = new Map<string, string>();
  readonly files = new Map<string, StoredFile>();
  readonly whispers: { user: string; text: string }[] = [];
  readonly violations: string[] = [];
  /** The most messages in a page of history. */
  pageSize = 1000;
  /** Hears of each message that the bot makes. */
  onPost: (channel: string, message: Message) => void = () => {};
  url = '';
  private microseconds = 0;

  newTs() {
    this.microseconds = Math.max(this.microseconds + 1, Date.now() * 1000);
    return String(this.microseconds).replace(/\d{6}$/, '.$&');
  }

  newChannel(prefix: 'C' | 'D') {
    const channel = newId(prefix);
    this.channels.set(channel, []);
    return channel;
  }

  dmWith(user: string) {
    if (!this.dms.has(user)) this.dms.set(user, this.newChannel('D'));
    return this.dms.get(user)!;
  }

  messagesIn(channel: string) {
    const messages = this.channels.get(channel);
    if (!messages) throw new Refusal('channel_not_found');
    return messages;
  }

  find(channel: string, ts: string) {
    const message = this.messagesIn(channel).find((each) => each.ts === ts);
    if (!message) throw new Refusal('message_not_found');
    return message;
  }

  add(channel: string, fields: Partial<Message> & { user: string; text: string }) {
    const message = {
      ts: this.newTs(),
      files: [],
      edits: 0,
      reactions: new Set<string>(),
      ...fields,
    };
    this.messagesIn(channel).push(message);
    return message as Message;
  }

  addFile(name: string, size: number, content?: Buffer) {
    const file: StoredFile = { id: newId('F'), name, size, content };
    this.files.set(file.id, file);
    return file;
  }

  describeFile({ id, name, size }: StoredFile) {
    const url = `${this.url}/files-pri/${id}/download`;
    return {
      id,
      name,
      title: name,
      size,
      mode: 'hosted',
      is_external: false,
      url_private_download: url,
    };
  }

  /** As events and the Web API show it. */
  describe({ ts, thread_ts, user, bot_id, text, blocks, attachments, files }: Message) {
    const shared = files.length > 0 && { files: files.map((file) => this.describeFile(file)) };
    return { type: 'message', ts, thread_ts, user, bot_id, text, blocks, attachments, ...shared };
  }
}
