// What a workload may ask of a server, if it is to run on Covey's peers too.

import type { Driver } from './driver.ts';
import type { Mock } from './mock.ts';
import type { Talker } from './talker.ts';

export interface Subject {
  /** The process from which all of the server descends. */
  readonly pid: number;
  readonly mock: Mock;
  /** Through the server, and straight to the mock. */
  readonly talker: Talker;
  readonly direct: Talker;
  /** Lists chats at /api/chats, and their messages under that. */
  readonly api: Driver;
  /** Stops it by SIGTERM, starts it on the same data, and waits until it is ready. */
  restart(): Promise<void>;
  /** Has one turn, and gives the page that shows it with a cookie that lets a browser in. */
  chatPage(): Promise<{ url: string; cookie: string }>;
}
