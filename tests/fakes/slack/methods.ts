// The Web API's methods, each with its arguments, scope and rate.

import { checkContent } from './content.ts';
import { Refusal, type Message, type Workspace } from './workspace.ts';

export interface Method {
  /** Between spaces; those that end in ! are required. */
  args: string;
  scope?: string;
  perMinute: number;
  /** Slack ignores a JSON body here. */
  formOnly?: boolean;
  run(space: Workspace, args): object;
}

const CONTENT = 'text blocks attachments parse link_names';
const PAGING = 'channel! oldest limit cursor include_all_metadata';

function readContent(space: Workspace, args) {
  for (const fault of checkContent(args)) space.violations.push(`a message with ${fault}`);
  const given = ['text', 'blocks', 'attachments', 'metadata'].filter((name) => name in args);
  return Object.fromEntries(given.map((name) => [name, args[name]]));
}

function post(space: Workspace, channel: string, thread_ts: string | undefined, fields: object) {
  const parent = space.messagesIn(channel).find(({ ts }) => ts === thread_ts);
  if (thread_ts && (!parent || parent.thread_ts))
    space.violations.push(`thread_ts ${thread_ts}, which begins no thread`);
  const author = { user: space.bot.user, bot_id: space.bot.id };
  const message = space.add(channel, { ...author, text: '', thread_ts, ...fields });
  space.onPost(channel, message);
  return message;
}

function page(space: Workspace, messages: Message[], args) {
  const start = Number(args.cursor ?? 0);
  const end = start + Math.min(Number(args.limit ?? 100), space.pageSize);
  const hasMore = end < messages.length;
  const withPayload = ['true', '1'].includes(args.include_all_metadata);
  const show = ({ metadata }: Message) =>
    withPayload ? metadata : metadata && { event_type: metadata.event_type };
  return {
    messages: messages
      .slice(start, end)
      .map((each) => ({ ...space.describe(each), metadata: show(each) })),
    has_more: hasMore,
    ...(hasMore && { response_metadata: { next_cursor: String(end) } }),
  };
}

const isAfter = (message: Message, oldest = '0') => Number(message.ts) > Number(oldest);

function findFile(space: Workspace, id: string) {
  const file = space.files.get(id);
  if (!file?.content) throw new Refusal('file_not_found');
  return file;
}

export const methods: Record<string, Method> = {
  'auth.test': {
    args: '',
    perMinute: 600,
    run: ({ bot, team }) => ({ user: bot.name, user_id: bot.user, bot_id: bot.id, team_id: team }),
  },
  'users.info': {
    args: 'user!',
    scope: 'users:read',
    perMinute: 100,
    formOnly: true,
    run(space, { user: id }) {
      if (!space.people.has(id)) throw new Refusal('user_not_found');
      return { user: { id, profile: { real_name: space.people.get(id), display_name: '' } } };
    },
  },
  'chat.postMessage': {
    args: `channel! thread_ts mrkdwn metadata unfurl_links unfurl_media ${CONTENT}`,
    scope: 'chat:write',
    perMinute: 600,
    run(space, args) {
      const fields = { ...readContent(space, args), mrkdwn: String(args.mrkdwn) !== 'false' };
      const message = post(space, args.channel, args.thread_ts, fields);
      return { channel: args.channel, ts: message.ts, message: space.describe(message) };
    },
  },
  'chat.postEphemeral': {
    args: `channel! user! thread_ts ${CONTENT}`,
    scope: 'chat:write',
    perMinute: 100,
    run(space, args) {
      const { text } = readContent(space, args);
      if (!space.people.has(args.user)) throw new Refusal('user_not_in_channel');
      // In a thread with no reply yet, Slack takes it and shows nothing.
      const isActive = space
        .messagesIn(args.channel)
        .some((each) => each.thread_ts === args.thread_ts);
      if (isActive || !args.thread_ts) space.whispers.push({ user: args.user, text });
      return { message_ts: space.newTs() };
    },
  },
  'chat.update': {
    args: `channel! ts! metadata ${CONTENT}`,
    scope: 'chat:write',
    perMinute: 50,
    run(space, args) {
      const message = space.find(args.channel, args.ts);
      if (message.user !== space.bot.user) throw new Refusal('cant_update_message');
      if (Buffer.byteLength(args.text ?? '') > 4000) throw new Refusal('msg_too_long');
      Object.assign(message, readContent(space, args)).edits++;
      // Unlike a post, an edit is by default taken as a person's typing.
      if (args.parse !== 'none') message.text = message.text.replace(/<(.*?)>/g, '&lt;$1&gt;');
      return { channel: args.channel, ts: message.ts, text: message.text };
    },
  },
  'conversations.open': {
    args: 'users!',
    scope: 'im:write',
    perMinute: 50,
    run(space, { users }) {
      if (!space.people.has(users)) throw new Refusal('user_not_found');
      return { channel: { id: space.dmWith(users) } };
    },
  },
  'conversations.history': {
    args: PAGING,
    scope: 'im:history',
    perMinute: 50,
    run(space, args) {
      const top = space.messagesIn(args.channel).filter((each) => !each.thread_ts);
      return page(space, top.filter((each) => isAfter(each, args.oldest)).reverse(), args);
    },
  },
  'conversations.replies': {
    args: `ts! ${PAGING}`,
    scope: 'channels:history',
    perMinute: 50,
    formOnly: true,
    run(space, args) {
      const thread = space
        .messagesIn(args.channel)
        .filter(
          (each) =>
            each.ts === args.ts || (each.thread_ts === args.ts && isAfter(each, args.oldest)),
        );
      if (thread.length === 0) throw new Refusal('thread_not_found');
      return page(space, thread, args);
    },
  },
  'reactions.add': {
    args: 'channel! timestamp! name!',
    scope: 'reactions:write',
    perMinute: 50,
    run(space, { channel, timestamp, name }) {
      const { reactions } = space.find(channel, timestamp);
      if (reactions.has(name)) throw new Refusal('already_reacted');
      reactions.add(name);
      return {};
    },
  },
  'reactions.remove': {
    args: 'channel! timestamp! name!',
    scope: 'reactions:write',
    perMinute: 20,
    run(space, { channel, timestamp, name }) {
      if (!space.find(channel, timestamp).reactions.delete(name)) throw new Refusal('no_reaction');
      return {};
    },
  },
  'files.info': {
    args: 'file!',
    scope: 'files:read',
    perMinute: 100,
    formOnly: true,
    run: (space, args) => ({ file: space.describeFile(findFile(space, args.file)) }),
  },
  'files.getUploadURLExternal': {
    args: 'filename! length!',
    scope: 'files:write',
    perMinute: 100,
    formOnly: true,
    run(space, { filename, length }) {
      if (!(Number(length) > 0)) throw new Refusal('invalid_arguments');
      const { id } = space.addFile(filename, Number(length));
      return { upload_url: `${space.url}/upload/${id}`, file_id: id };
    },
  },
  'files.completeUploadExternal': {
    args: 'files! channel_id thread_ts',
    scope: 'files:write',
    perMinute: 100,
    run(space, args) {
      const files = args.files.map(({ id }) => findFile(space, id));
      if (files.some((file) => file.isShared)) throw new Refusal('file_not_found');
      for (const file of files) file.isShared = true;
      if (args.channel_id) post(space, args.channel_id, args.thread_ts, { files });
      return { files: files.map(({ id, name }) => ({ id, title: name })) };
    },
  },
};
