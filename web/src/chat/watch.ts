// Keeps the chat list, the inbox, the stop, autonomous work and each chat's title and meters fresh,
// from hints.
import { refresh } from '../api/cache';
import { follow, whileVisible } from '../api/stream';

const GATHER_MS = 100;
const EVERY_CHAT = '*';
const NEWS = 'news';
const WORKFLOW = 'workflow';
const TERMINAL = 'terminal';
/** A notification may tell of a share or a budget, and the stop is announced as one. */
const NEWS_KEYS = ['notifications', 'stop', 'agents', 'projects'];
const PULL = 'pull';
const WORK = 'work';
const WORK_EVENTS = ['mission', 'room', 'schedule', 'heartbeat', 'worker', 'board', 'swarm_event'];
/** A swarm's members and edges are large and seldom change, unlike its traffic. */
const SWARM = 'swarm';
/** Followed by its id. */
const FOLDER = 'folder ';
/** The progress of a clone or push, followed by its project's id. */
const GIT = 'git ';
/** What any run may change, and so every hint refreshes. */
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

/** A hint is a chat's id, EVERY_CHAT, FOLDER, NEWS, SWARM or WORK. */
async function refreshHinted(hint: string): Promise<unknown> {
  if (hint === WORKFLOW || hint === EVERY_CHAT) await refresh('workflows');
  // These wait for the sandbox, and so are not to hold up the next round.
  if (hint === EVERY_CHAT) void Promise.all([refresh('folder'), refresh('edits')]);
  if (hint === TERMINAL || hint === EVERY_CHAT) void refresh('terminals');
  if (hint.startsWith(FOLDER)) return void refreshFolder(hint.slice(FOLDER.length));
  if (hint === WORK || hint === WORKFLOW || hint === TERMINAL) return;
  if (hint === SWARM) return refresh('swarms');
  if (hint === NEWS) return Promise.all(NEWS_KEYS.map((key) => refresh(key)));
  if (hint === EVERY_CHAT)
    return Promise.all([
      refresh('chat'),
      refreshHinted(NEWS),
      refreshHinted(SWARM),
      refresh('pulls'),
    ]);
  return refresh('chat', hint);
}

const changed = new Set<string>();
let refreshing = false;

/** Hints come in bursts, so they are gathered, and one round of requests runs at a time. */
async function noteChange(id: string): Promise<void> {
  // It comes twice a second for as long as a download takes, and concerns one page.
  if (id === PULL) return refresh('pulls');
  if (id.startsWith(GIT)) return refresh('folder', id.slice(GIT.length), 'git-remote');
  changed.add(id);
  if (refreshing) return;
  refreshing = true;
  while (changed.size > 0) {
    await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
    const ids = [...changed];
    changed.clear();
    await Promise.all([...RUN_KEYS.map((key) => refresh(key)), ...ids.map(refreshHinted)]);
  }
  refreshing = false;
}

function followHints(onHint: (id: string) => void, signal: AbortSignal): Promise<void> {
  return follow(
    {
      url: () => '/api/events',
      onEvent: ({ event, data }) => {
        if (event === 'chat') onHint((JSON.parse(data) as { id: string }).id);
        // A terminal's names its project, whose files the work that has ended may have changed.
        if (event === 'folder' || event === TERMINAL)
          onHint(FOLDER + (JSON.parse(data) as { id: string }).id);
        if (event === 'notification') onHint(NEWS);
        if (event === WORKFLOW) onHint(WORKFLOW);
        if (event === 'git') onHint(GIT + (JSON.parse(data) as { id: string }).id);
        if (event === PULL) onHint(PULL);
        if (event === TERMINAL) onHint(TERMINAL);
        if (event === SWARM) onHint(SWARM);
        if (event && WORK_EVENTS.includes(event)) onHint(WORK);
      },
      // Hints are not replayed, so anything may have changed meanwhile.
      onConnection: (open) => open && onHint(EVERY_CHAT),
    },
    signal,
  );
}

/** Windows side by side share one stream, to spare connections. Returns a function that stops. */
export function watchChats(): () => void {
  const windows = new BroadcastChannel('chats');
  windows.onmessage = (event: MessageEvent<string>) => document.hidden || noteChange(event.data);
  const onHint = (id: string) => {
    windows.postMessage(id);
    void noteChange(id);
  };

  let wasHidden = document.hidden;
  const stop = whileVisible((signal) => {
    if (wasHidden) void noteChange(EVERY_CHAT);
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
