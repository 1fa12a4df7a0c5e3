// The Bot API's methods, over the chats that they act on.

import type { Chat, InlineKeyboardMarkup, Message, User } from 'grammy/types';
import { randomBytes, randomInt } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Shown } from '../platform.ts';
import { readHtml } from './html.ts';
import { Updates } from './updates.ts';
import { invalid, Refusal, tooMany, unixNow, Violation, type Request } from './wire.ts';

const MIB = 1024 * 1024;
const DELAY_MS = 500;
const ACTIONS = ['typing', 'upload_photo', 'upload_document'];
const NOT_MODIFIED =
  'Bad Request: message is not modified: specified new message content and reply markup are ' +
  'exactly the same as a current content and reply markup of the message';

/** A message of the bot's. */
export interface Sent extends Shown {
  message: Message;
  /** What a reader sees. */
  seen: string;
  isHtml: boolean;
  hasPreview: boolean;
}

export class Room {
  readonly messages = new Map<number, Message>();
  readonly sent: Sent[] = [];
  /** The topic of each "typing". */
  readonly typings: (number | undefined)[] = [];
  readonly times: number[] = [];
  isBlocked = false;
  successor?: Room;

  constructor(readonly chat: Chat) {}

  /** Whatever in a topic answers nothing else is given as a reply to the topic's first notice. */
  add(from: User, topic: number | undefined, fields: Partial<Message>) {
    const message_id = this.messages.size + 1;
    const parent = fields.reply_to_message ?? (topic && this.messages.get(topic));
    const thread = topic ?? (this.chat.type === 'supergroup' && parent && parent.message_id);
    const message = {
      ...{ message_id, from, chat: this.chat, date: unixNow(), ...fields },
      ...(parent && { reply_to_message: { ...parent, reply_to_message: undefined } }),
      ...(thread && { message_thread_id: thread }),
      ...(topic && { is_topic_message: true }),
    } as Message;
    this.messages.set(message_id, message);
    return message;
  }
}

function readText({ text = '', parse_mode, link_preview_options = '{}' }: Request['args']) {
  if (parse_mode && parse_mode.toLowerCase() !== 'html') throw invalid('unsupported parse_mode');
  if (Buffer.byteLength(text) > 32768) throw invalid('text is too long');
  const seen = parse_mode ? readHtml(text) : text;
  if (!seen.trim()) throw invalid('message text is empty');
  if ([...seen].length > 4096) throw invalid('message is too long');
  const hasPreview = !JSON.parse(link_preview_options).is_disabled;
  return { text, seen, isHtml: Boolean(parse_mode), hasPreview };
}

function readButtons({ reply_markup = '{}' }: Request['args']) {
  const { inline_keyboard = [] }: Partial<InlineKeyboardMarkup> = JSON.parse(reply_markup);
  return inline_keyboard.flat().map((button) => {
    const value = 'callback_data' in button ? button.callback_data : '';
    if (!value || Buffer.byteLength(value) > 64) throw invalid('BUTTON_DATA_INVALID');
    return { label: button.text, value };
  });
}

export class BotApi {
  readonly user = {
    id: randomInt(1e9, 8e9),
    is_bot: true,
    first_name: 'Covey',
    username: 'CoveyTestBot',
  };
  readonly updates = new Updates();
  readonly rooms = new Map<number, Room>();
  readonly presses = new Map<string, { sender: string; answer?: string }>();
  readonly files = new Map<string, { content: Buffer; size: number }>();
  commands: { command: string; description: string }[] = [];
  hasPrivacyMode = false;
  hasRates = true;
  readonly times: number[] = [];

  readonly methods: Record<string, (request: Request, closed: Promise<unknown>) => unknown> = {
    getme: () => ({
      ...this.user,
      can_join_groups: true,
      can_read_all_group_messages: !this.hasPrivacyMode,
    }),
    getupdates: (request, closed) => this.updates.poll(request, closed),
    setwebhook: (request) => this.updates.setWebhook(request),
    deletewebhook: () => this.updates.deleteWebhook(),
    getwebhookinfo: () => this.updates.info,
    getmycommands: () => this.commands,
    setmycommands: (request) => this.setCommands(request),
    sendmessage: (request) => this.send(request, readText(request.args)),
    senddocument: (request) => this.sendDocument(request),
    editmessagetext: (request) => this.edit(request),
    sendchataction: (request) => this.showAction(request),
    answercallbackquery: (request) => this.answerPress(request),
    getfile: (request) => this.locateFile(request),
  };

  keepFile(content: Buffer, size = content.length) {
    const file_id = randomBytes(12).toString('base64url');
    this.files.set(file_id, { content, size });
    return { file_id, file_unique_id: file_id.slice(0, 8), file_size: size };
  }

  private setCommands({ args }: Request) {
    const commands = JSON.parse(args.commands ?? '[]');
    for (const { command, description } of commands) {
      if (!/^[a-z0-9_]{1,32}$/.test(command)) throw invalid('BOT_COMMAND_INVALID');
      if (!/^.{1,256}$/u.test(description)) throw invalid('BOT_COMMAND_DESCRIPTION_INVALID');
    }
    this.commands = commands;
    return true;
  }

  private roomFor({ chat_id }: Request['args']) {
    const room = this.rooms.get(Number(chat_id));
    if (!room) throw invalid('chat not found');
    if (room.isBlocked) throw new Refusal(403, 'Forbidden: bot was blocked by the user');
    if (room.successor)
      throw new Refusal(400, 'Bad Request: group chat was upgraded to a supergroup chat', {
        migrate_to_chat_id: room.successor.chat.id,
      });
    return room;
  }

  /** Telegram gives no figure for a chat's "short bursts". Here it is 8 in 4 seconds. */
  private count(room: Room) {
    const now = performance.now();
    const limits: [number[], number, number][] = [
      [this.times, 30, 1000],
      [room.times, 8, 4000],
      [room.times, room.chat.id < 0 ? 20 : Infinity, 60_000],
    ];
    for (const [times, most, windowMs] of limits) {
      const waitMs = (times[times.length - most] ?? -Infinity) + windowMs - now;
      // Requests that left well spaced can arrive together on a busy machine, by no fault of the bot.
      const Kind = waitMs > DELAY_MS ? Violation : Refusal;
      if (this.hasRates && waitMs > 0) throw tooMany(Math.ceil(waitMs / 1000), Kind);
    }
    this.times.push(now);
    room.times.push(now);
  }

  private send({ args }: Request, content: Partial<Sent>, fields: Partial<Message> = {}) {
    const room = this.roomFor(args);
    const topic = Number(args.message_thread_id) || undefined;
    if (topic && !room.messages.get(topic)?.forum_topic_created)
      throw invalid('message thread not found');
    const reply = JSON.parse(args.reply_parameters ?? '{}');
    const reply_to_message = room.messages.get(reply.message_id) as Message['reply_to_message'];
    if (reply.message_id && !reply_to_message && !reply.allow_sending_without_reply)
      throw invalid('message to be replied not found');
    const buttons = readButtons(args);
    this.count(room);

    const message = room.add(this.user, topic, { text: content.seen, reply_to_message, ...fields });
    const blank = { text: '', seen: '', isHtml: false, hasPreview: false, edits: 0, files: [] };
    room.sent.push({ id: String(message.message_id), message, buttons, ...blank, ...content });
    return message;
  }

  private sendDocument(request: Request) {
    const file = request.files[request.args.document?.replace('attach://', '') ?? 'document'];
    if (!file) throw invalid('there is no document in the request');
    if (!file.content.length) throw new Refusal(400, 'Bad Request: file must be non-empty');
    if (file.content.length > 50 * MIB) throw new Violation(413, 'Request Entity Too Large');
    if (request.args.disable_content_type_detection !== 'true' && /\.(gif|webp)$/i.test(file.name))
      file.content = Buffer.from('converted to an animation or a sticker');
    const document = { ...this.keepFile(file.content), file_name: file.name };
    return this.send(request, { files: [file] }, { document });
  }

  private edit({ args }: Request) {
    const content = { ...readText(args), buttons: readButtons(args) };
    const room = this.rooms.get(Number(args.chat_id));
    if (room?.successor) throw new Refusal(400, 'Bad Request: CHAT_WRITE_FORBIDDEN');
    const sent = this.roomFor(args).sent.find(({ id }) => id === args.message_id);
    if (!room || !sent) throw new Refusal(400, 'Bad Request: message to edit not found');
    this.count(room);
    const isSame = sent.text === content.text && isDeepStrictEqual(sent.buttons, content.buttons);
    if (isSame) throw new Refusal(400, NOT_MODIFIED);
    Object.assign(sent, content, { edits: sent.edits + 1 });
    return Object.assign(sent.message, { text: content.seen, edit_date: unixNow() });
  }

  private showAction({ args }: Request) {
    if (!ACTIONS.includes(args.action ?? '')) throw invalid('wrong parameter action in request');
    this.roomFor(args).typings.push(Number(args.message_thread_id) || undefined);
    return true;
  }

  private answerPress({ args: { callback_query_id = '', text = '' } }: Request) {
    const press = this.presses.get(callback_query_id);
    if (!press || press.answer !== undefined)
      throw new Refusal(
        400,
        'Bad Request: query is too old and response timeout expired or query ID is invalid',
      );
    if ([...text].length > 200) throw invalid('MESSAGE_TOO_LONG');
    press.answer = text;
    return true;
  }

  private locateFile({ args: { file_id = '' } }: Request) {
    const file = this.files.get(file_id);
    if (!file) throw invalid('invalid file_id');
    if (file.size > 20 * MIB) throw invalid('file is too big');
    return { file_id, file_size: file.size, file_path: `documents/${file_id}` };
  }
}
