// Turns live events into notifications. One window does it for all, even while it is hidden.
import { api, byId, unwrap } from '../api/client';
import { follow } from '../api/stream';
import type { Run } from '../api/types';
import { chatTitle } from '../chat/queries';

const GATHER_MS = 300;
/** Other work tells of its end in the inbox, or is only a part of something that does. */
const TOLD_ORIGINS: Run['origin'][] = ['person', 'schedule', 'results', 'task'];
const ENDS: Partial<Record<Run['status'], string>> = {
  completed: 'has finished',
  failed: 'failed',
};
const WAITS: Partial<Record<NonNullable<Run['waiting_for']>, string>> = {
  approval: 'needs your approval',
  answer: 'has a question',
};

/** The service worker shows it, unless the person is looking at that page. */
export async function showAlert(title: string, body: string, path: string): Promise<void> {
  (await navigator.serviceWorker.ready).active?.postMessage({ title, body, path });
}

const getChat = (id: string) => unwrap(api.GET('/api/chats/{id}', byId(id)));

async function tellOfEnd(run: Pick<Run, 'chat_id' | 'status' | 'origin'>) {
  if (!ENDS[run.status] || !TOLD_ORIGINS.includes(run.origin)) return;
  if (run.origin === 'task' && run.status === 'failed') return; // it may try again
  const chat = await getChat(run.chat_id);
  // A program, or a chat platform, has the answer already.
  if (run.origin === 'person' && (chat.one_off || chat.connector_id)) return;
  const title = `${chat.agent_name ?? 'An agent'} ${ENDS[run.status]}`;
  await showAlert(title, chatTitle(chat), `/chats/${chat.id}`);
}

/** Gives a function that picks out what it was not given last time. The first time, nothing. */
function newcomers<Item>(keyOf: (item: Item) => string) {
  let known: Set<string> | undefined;
  return (items: Item[]) => {
    const fresh = items.filter((item) => known?.has(keyOf(item)) === false);
    known = new Set(items.map(keyOf));
    return fresh;
  };
}

function watchWaits() {
  const pick = newcomers<Run>(({ id, wakes_at }) => `${id} ${wakes_at}`);
  return async () => {
    const query = { status: 'waiting', limit: 200 } as const;
    for (const run of pick((await unwrap(api.GET('/api/runs', { params: { query } }))).items)) {
      const need = run.waiting_for && WAITS[run.waiting_for];
      if (!need) continue;
      const chat = await getChat(run.chat_id);
      await showAlert(
        `${chat.agent_name ?? 'An agent'} ${need}`,
        chatTitle(chat),
        `/chats/${chat.id}`,
      );
    }
  };
}

function watchInbox() {
  const pick = newcomers<{ id: string; text: string; path: string | null; read: boolean }>(
    ({ id }) => id,
  );
  return async () => {
    const { items } = await unwrap(api.GET('/api/notifications'));
    for (const { text, path, read } of pick(items).reverse())
      if (!read) await showAlert('Covey', text, path ?? '/inbox');
  };
}

/** Hints come in bursts. One look runs at a time, and one more follows if it was asked for meanwhile. */
function gathered(look: () => Promise<void>) {
  let last = Promise.resolve();
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    last = last.then(async () => {
      isDue = false;
      await look().catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
    });
  };
}

function listen(signal: AbortSignal): Promise<void> {
  const lookAtWaits = gathered(watchWaits());
  const lookAtInbox = gathered(watchInbox());
  return follow(
    {
      url: () => '/api/events',
      onEvent: ({ event, data }) => {
        if (event === 'chat') lookAtWaits();
        if (event === 'notification') lookAtInbox();
        if (event === 'ended') tellOfEnd(JSON.parse(data) as Run).catch(() => {});
      },
      onConnection: (open) => open && [lookAtWaits, lookAtInbox].forEach((look) => look()),
    },
    signal,
  );
}

/** Once it is stopped, as by logging out, none of its notifications stays on the screen. */
export async function watchForAlerts(signal: AbortSignal): Promise<void> {
  await navigator.locks.request('alerts', { signal }, () => listen(signal)).catch(() => {});
  for (const shown of await (await navigator.serviceWorker.ready).getNotifications()) shown.close();
}
