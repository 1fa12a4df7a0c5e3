// Server-sent events over fetch: EventSource gives up on a 503 and cannot see a dead connection.
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { checkLogin } from './cache';
import { ApiError, isTransient } from './error';
import { connectedAt } from './outage';

const FIRST_RETRY_MS = 400;
const LONGEST_RETRY_MS = 10_000;
/** Three missed keep-alives. */
const SILENCE_MS = 45_000;

interface Listener {
  /** Asked before each connection, so that it can name the place to resume from. */
  url(): string;
  onEvent(event: EventSourceMessage): void;
  onConnection(open: boolean): void;
}

/** Follows a stream through any outage, until `signal` aborts. Throws if the server refuses it. */
export async function follow(listener: Listener, signal: AbortSignal): Promise<void> {
  let delay = FIRST_RETRY_MS;
  while (!signal.aborted) {
    const started = Date.now();
    try {
      await readOnce(listener, signal);
    } catch (error) {
      checkLogin(error);
      if (!isTransient(error)) throw error;
    }
    if (signal.aborted) return;
    listener.onConnection(false);
    if (Date.now() - started > 2 * LONGEST_RETRY_MS) delay = FIRST_RETRY_MS;
    await new Promise((resolve) => setTimeout(resolve, delay * (0.5 + Math.random() / 2)));
    delay = Math.min(delay * 1.5, LONGEST_RETRY_MS);
  }
}

async function readOnce(listener: Listener, signal: AbortSignal): Promise<void> {
  const connection = new AbortController();
  const close = () => connection.abort();
  let watchdog = setTimeout(close, SILENCE_MS);
  signal.addEventListener('abort', close);
  try {
    const response = await fetch(listener.url(), { signal: connection.signal, cache: 'no-store' });
    if (!response.ok || !response.body) throw new ApiError(response.status);
    connectedAt.set(performance.now());
    listener.onConnection(true);

    const parser = createParser({ onEvent: (event) => listener.onEvent(event) });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      clearTimeout(watchdog);
      watchdog = setTimeout(close, SILENCE_MS);
      parser.feed(chunk.value);
    }
  } finally {
    clearTimeout(watchdog);
    signal.removeEventListener('abort', close);
    close();
  }
}

/**
 * Starts `task` whenever the tab is shown and aborts it when the tab is hidden, because a browser
 * has only six HTTP/1.1 connections to a host for all its tabs. Returns a function that ends this.
 */
export function whileVisible(task: (signal: AbortSignal) => void): () => void {
  let current: AbortController | undefined;
  const update = () => {
    current?.abort();
    if (document.hidden) return;
    current = new AbortController();
    task(current.signal);
  };
  update();
  document.addEventListener('visibilitychange', update);
  return () => {
    document.removeEventListener('visibilitychange', update);
    current?.abort();
  };
}
