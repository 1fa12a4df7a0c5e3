// The benchmark's model, seen from the driver.

import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { tokens } from './writing.ts';

export const MAX_WORDS = 200;

/** How long a reply is, and how fast it comes. */
export interface Pace {
  words: number;
  pauseMs: number;
  /** As real providers answer: varied text, their own envelopes, and a write for each chunk. */
  lifelike?: boolean;
}

/** A second door to the mock, over TLS. */
export interface TlsDoor {
  cert: string;
  key: string;
  http2: boolean;
}

/** A call to one tool. */
export type Step = [tool: string, args: object];

export const STEPS_MARK = 'Take these steps: ';

/** The message that has the mock make these replies, each of its calls, before it answers. */
export const askForReplies = (replies: Step[][]) => STEPS_MARK + JSON.stringify(replies);

/** The same with one call to a reply. */
export const askFor = (steps: Step[]) => askForReplies(steps.map((step) => [step]));

export interface MockStats {
  calls: number;
  lastBytes: number;
  lastMessages: number;
  handshakes: number;
}

export class Mock {
  private constructor(
    private readonly child: ChildProcess,
    private readonly port: number,
  ) {}

  static async start() {
    const child = fork(fileURLToPath(new URL('mock-server.ts', import.meta.url)));
    const [port] = await once(child, 'message');
    return new Mock(child, port);
  }

  baseUrl({ words, pauseMs, lifelike }: Pace, origin = `http://127.0.0.1:${this.port}`) {
    return `${origin}/${words}/${pauseMs}${lifelike ? '/lifelike' : ''}`;
  }

  /** Gives the door's origin. */
  async openDoor(door: TlsDoor) {
    this.child.send(door);
    return `https://127.0.0.1:${(await once(this.child, 'message'))[0]}`;
  }

  async stats(): Promise<MockStats> {
    this.child.send('stats');
    return (await once(this.child, 'message'))[0];
  }

  stop() {
    this.child.disconnect();
  }
}

/** The pieces of a reply after its first, which is its serial number. */
export const laterWords = ({ words, lifelike }: Pace) =>
  lifelike ? tokens(words - 1) : Array.from({ length: words - 1 }, (_, i) => ` w${i + 1}`);

/** Gives a check that a reply has every one of its words, once and in order. */
export function replyChecker(pace: Pace) {
  const tail = laterWords(pace).join('');
  return (text: string) => {
    if (text.replace(/^r\d+/, '') !== tail) throw new Error(`A reply is not whole: "${text}"`);
  };
}
