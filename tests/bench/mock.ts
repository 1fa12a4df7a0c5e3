// The benchmark's model, seen from the driver.

import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

export const MAX_WORDS = 200;

/** How long a reply is, and how fast it comes. */
export interface Pace {
  words: number;
  pauseMs: number;
}

/** One reply that calls one tool. */
export type Step = [tool: string, args: object];

export const STEPS_MARK = 'Take these steps: ';

/** The message that has the mock take these steps before it answers. */
export const askFor = (steps: Step[]) => STEPS_MARK + JSON.stringify(steps);

export interface MockStats {
  calls: number;
  lastBytes: number;
  lastMessages: number;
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

  baseUrl({ words, pauseMs }: Pace) {
    return `http://127.0.0.1:${this.port}/${words}/${pauseMs}`;
  }

  async stats(): Promise<MockStats> {
    this.child.send('stats');
    return (await once(this.child, 'message'))[0];
  }

  stop() {
    this.child.disconnect();
  }
}

/** Gives a check that a reply has every one of its words, once and in order. */
export function replyChecker({ words }: Pace) {
  const tail = Array.from({ length: words - 1 }, (_, i) => ` w${i + 1}`).join('');
  return (text: string) => {
    if (text.replace(/^r\d+/, '') !== tail) throw new Error(`A reply is not whole: "${text}"`);
  };
}
