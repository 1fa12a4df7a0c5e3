// The campaign's API client: kept connections, no check of schemas, and a real client's retries.

import { Agent, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Headers } from '../support/client.ts';

/** Shorter than a long freeze, so a retry and its original can both be in Covey at once. */
const TIMEOUT_MS = 5000;
const LONGEST_PAUSE_MS = 400;

export class Caller {
  /** While it is set, it picks the writes whose connection is cut as soon as they have left. */
  cuts?: () => boolean;
  private readonly agent = new Agent({ keepAlive: true });

  constructor(
    private readonly port: number,
    private readonly patienceMs: number,
  ) {}

  /** Asks until the check gives something. Past its patience, it throws. */
  async until<T>(check: () => T | Promise<T>, what: string) {
    const deadline = Date.now() + this.patienceMs;
    for (let pauseMs = 100; ; pauseMs = Math.min(pauseMs * 1.5, LONGEST_PAUSE_MS)) {
      const value = await check();
      if (value) return value;
      if (Date.now() > deadline) throw new Error(`A client gave up waiting for ${what}`);
      await sleep(pauseMs);
    }
  }

  /** One try. Gives the body, or nothing if Covey was away, in which case it may still have acted. */
  async once(headers: Headers, method: string, path: string, body?: object) {
    const answer = await this.exchange(headers, method, path, body && JSON.stringify(body));
    if (!answer || [502, 503, 504].includes(answer.status)) return undefined;
    if (answer.status < 300) return JSON.parse(answer.text || '{}');
    throw new Error(`${method} ${path} gave ${answer.status} ${answer.text}`);
  }

  /** For a request that is safe to repeat. */
  insist(headers: Headers, method: string, path: string, body?: object) {
    return this.until(() => this.once(headers, method, path, body), `${method} ${path}`);
  }

  /** Reads a record until the check gives something. */
  watch<T>(headers: Headers, path: string, check: (record) => T | Promise<T>) {
    const look = async () => {
      const record = await this.once(headers, 'GET', path);
      return record === undefined ? undefined : check(record);
    };
    return this.until(look, `the end of ${path}`);
  }

  close() {
    this.agent.destroy();
  }

  private exchange(own: Headers, method: string, path: string, body?: string) {
    const headers = body ? { 'content-type': 'application/json', ...own } : own;
    const { port, agent } = this;
    const options = { host: '127.0.0.1', port, agent, method, path, headers, timeout: TIMEOUT_MS };
    return new Promise<{ status: number; text: string } | void>((resolve) => {
      const sending = request(options, (response) => {
        let text = '';
        response.setEncoding('utf8').on('data', (piece) => (text += piece));
        response.on('end', () => resolve({ status: response.statusCode!, text }));
        response.on('error', () => resolve());
      });
      sending.on('error', () => resolve()).on('timeout', () => sending.destroy());
      if (body && this.cuts?.()) sending.on('finish', () => setTimeout(() => sending.destroy(), 1));
      sending.end(body);
    });
  }
}
