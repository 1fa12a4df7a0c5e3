// Joins an xterm.js screen to a terminal on the server.
import type { Terminal as Screen } from '@xterm/xterm';
import { checkLogin } from '../../api/cache';
import { api, byId, unwrap } from '../../api/client';
import { isTransient } from '../../api/error';
import { formatBytes } from '../../lib/format';

const WAIT_SECONDS = 25;
const RETRY_MS = 500;
/** The first characters that fit one request. */
const BATCH = /^.{1,8000}/su;

export class Link {
  private offset = 0;
  /** How long the log was when it was first read. */
  private backlog?: number;
  private isReplaying = false;
  private unsent = '';
  private isSending = false;

  constructor(
    private readonly id: string,
    private readonly screen: Screen,
    private readonly onError: (error: Error | null) => void,
    /** Is told the size that what comes next was drawn for. */
    private readonly onSize: (columns: number, rows: number) => void,
  ) {}

  /** Shows the log until it ends. Each read waits on the server until there is more. */
  async follow(signal: AbortSignal): Promise<void> {
    for (let isDown = false; !signal.aborted;) {
      try {
        const goesOn = await this.showMore(signal, isDown ? 0 : WAIT_SECONDS);
        if (isDown) this.onError(null);
        isDown = false;
        if (!goesOn) return;
      } catch (error) {
        if (signal.aborted) return;
        isDown = true;
        checkLogin(error);
        this.onError(error as Error);
        if (!isTransient(error)) return;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  private async showMore(signal: AbortSignal, wait_seconds: number) {
    const query = { offset: this.offset, format: 'screen', wait_seconds } as const;
    const params = { ...byId(this.id).params, query };
    const log = await unwrap(api.GET('/api/terminals/{id}/log', { params, signal }));
    if (signal.aborted) return false;

    this.backlog ??= log.total_bytes;
    this.offset = log.next_offset;
    this.onSize(log.columns, log.rows);
    const gap = `\r\n\x1b[0;2m[${formatBytes(log.dropped_bytes)} of output is no longer kept]\x1b[0m\r\n`;

    // The screen answers a program's queries, which those in an old log must not get again.
    this.isReplaying = log.offset < this.backlog;
    await new Promise<void>((drawn) => {
      this.screen.write((log.dropped_bytes > 0 ? gap : '') + log.text, drawn);
    });
    this.isReplaying = false;
    return log.status === 'running' || log.next_offset < log.total_bytes;
  }

  /** One request at a time, so that keys arrive in order. None is ever sent twice. */
  async type(typed: string): Promise<void> {
    if (this.isReplaying && typed.startsWith('\x1b')) return;
    this.unsent += typed.replaceAll('\0', '');
    if (this.isSending) return;

    this.isSending = true;
    try {
      for (let keys; (keys = BATCH.exec(this.unsent)?.[0]);) {
        this.unsent = this.unsent.slice(keys.length);
        await unwrap(api.POST('/api/terminals/{id}/keys', { ...byId(this.id), body: { keys } }));
      }
    } finally {
      this.unsent = '';
      this.isSending = false;
    }
  }

  /** Of several people who type, the last to do this decides. */
  async claimSize(): Promise<void> {
    const body = { columns: this.screen.cols, rows: this.screen.rows };
    // A failure shows in the log's next read.
    await api.POST('/api/terminals/{id}/size', { ...byId(this.id), body }).catch(() => {});
  }
}
