// Keeps what is on screen fresh. The server's events are only hints: each says what to fetch again.

import { refresh } from '../api/cache';
import { follow, whileVisible } from '../api/stream';

const GATHER_MS = 100;

/** Hints are not replayed, so after a gap this one stands for them all. */
const MISSED = 'missed';

interface Hint {
  event: string;
  /** Of the chat, folder or project, for the events that are about one. */
  id: string;
}

const EVENTS_WITH_IDS = ['chat', 'folder', 'terminal', 'git'];

/** What any run may change, and so every round refreshes. */
const RUN_KEYS = [
  'chats',
  'runs',
  'budgets',
  'missions',
  'rooms',
  'schedules',
  'heartbeats',
  'workers',
  'tasks',
  'swarm-traffic',
];
const RUN_EVENTS = ['mission', 'room', 'schedule', 'heartbeat', 'worker', 'board', 'swarm_event'];

/** A notification may tell of a share or a budget, and the stop is announced as one. */
const NEWS_KEYS = ['notifications', 'stop', 'agents', 'projects'];

const refreshAll = (keys: string[]) => Promise.all(keys.map((key) => refresh(key)));

type Refreshers = Partial<Record<string, (id: string) => unknown>>;

/** These come twice a second for as long as a transfer takes, and concern one page. */
const AT_ONCE: Refreshers = {
  pull: () => refresh('pulls'),
  git: (id) => refresh('folder', id, 'git-remote'),
};

/** A round waits for what these return. What needs the sandbox is not to hold up the next. */
const IN_ROUNDS: Refreshers = {
  chat: (id) => refresh('chat', id),
  notification: () => refreshAll(NEWS_KEYS),
  workflow: () => refresh('workflows'),
  swarm: () => refresh('swarms'),
  folder: (id) => void refreshFolder(id),
  // The work that has ended there may have changed its project's files.
  terminal: (id) => void Promise.all([refresh('terminals'), refreshFolder(id)]),
  [MISSED]: () => {
    void refreshAll(['folder', 'edits', 'terminals']);
    return refreshAll(['chat', 'workflows', 'swarms', 'pulls', ...NEWS_KEYS]);
  },
};

/** The folders being refetched, and whether each has changed again since that began. */
const folders = new Map<string, boolean>();

async function refreshFolder(id: string): Promise<void> {
  if (folders.has(id)) return void folders.set(id, true);
  do {
    folders.set(id, false);
    await Promise.all([refresh('folder', id), refresh('edits')]);
  } while (folders.get(id));
  folders.delete(id);
}

const gathered = new Map<string, Hint>();
let refreshing = false;

/** Hints come in bursts, so they are gathered, and one round of requests runs at a time. */
async function gather(hint: Hint): Promise<void> {
  gathered.set(`${hint.event} ${hint.id}`, hint);
  if (refreshing) return;
  refreshing = true;
  while (gathered.size > 0) {
    await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
    const hints = [...gathered.values()];
    gathered.clear();
    await Promise.all([
      refreshAll(RUN_KEYS),
      ...hints.map(({ event, id }) => IN_ROUNDS[event]?.(id)),
    ]);
  }
  refreshing = false;
}

function take(hint: Hint): void {
  AT_ONCE[hint.event]?.(hint.id);
  if (hint.event in IN_ROUNDS || RUN_EVENTS.includes(hint.event)) void gather(hint);
}

function followHints(onHint: (hint: Hint) => void, signal: AbortSignal): Promise<void> {
  const idIn = (data: string) => (JSON.parse(data) as { id: string }).id;
  return follow(
    {
      url: () => '/api/events',
      onEvent: ({ event = '', data }) =>
        onHint({ event, id: EVENTS_WITH_IDS.includes(event) ? idIn(data) : '' }),
      onConnection: (open) => open && onHint({ event: MISSED, id: '' }),
    },
    signal,
  );
}

/** Windows side by side share one stream, to spare connections. Returns a function that stops. */
export function watchHints(): () => void {
  const windows = new BroadcastChannel('chats');
  windows.onmessage = ({ data }: MessageEvent<Hint>) => document.hidden || take(data);
  const onHint = (hint: Hint) => {
    windows.postMessage(hint);
    take(hint);
  };
  let wasHidden = document.hidden;
  const stop = whileVisible((signal) => {
    if (wasHidden) take({ event: MISSED, id: '' });
    wasHidden = true;
    const lead = () => followHints(onHint, signal);
    // Locks exist only on HTTPS and localhost. A refusal means that the login has ended.
    (isSecureContext ? navigator.locks.request('chats', { signal }, lead) : lead()).catch(() => {});
  });
  return () => {
    stop();
    windows.close();
  };
}
