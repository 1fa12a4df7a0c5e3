// What the clients and the fakes saw, a line of JSON for each thing. The checker reads it back.

import { once } from 'node:events';
import { createWriteStream, readFileSync, type WriteStream } from 'node:fs';
import { tagFor } from './tags.ts';

interface Entries {
  plan: { seed: string; faults: number; messages: number; paths: string[] };
  /** From its first blow until nothing holds Covey back any more. */
  fault: { kind: string; detail: string; began: number };
  sent: { tag: string; path: string; payer?: string };
  /** Once for each acknowledgement, with the id that it gave, if any. */
  accepted: { tag: string; id?: string };
  /** The client saw the end. It was served if it also got all that it asked for. */
  settled: { tag: string; status?: string; served: boolean };
  /** A page of a chat's history, as a client was shown it. */
  read: { messages: [id: string, text: string][] };
  /** The messages in a request to a model. */
  prompt: { tags: string[] };
  billed: { tag: string; nano: number };
  /** Written before the cap is set or raised. */
  cap: { payer: string; nano: number };
  effect: { key: string };
  /** An outbound webhook's request. */
  event: { id: string; run: string; type: string };
  /** All of the bot's messages in one conversation, at the end. */
  shown: { place: number; platform: string; texts: string[] };
  /** A request that a model's API would not take. */
  rejected: { why: string };
  /** A crash that no fault called for, or an answer that no fault excuses. */
  broke: { what: string };
}

export type Entry<Type extends keyof Entries> = Entries[Type] & { at: number };
export type Journaled = { [Type in keyof Entries]: Entry<Type>[] };

export function readJournal(path: string) {
  const journal: Journaled = {
    ...{ plan: [], fault: [], sent: [], accepted: [], settled: [], read: [], prompt: [] },
    ...{ billed: [], cap: [], effect: [], event: [], shown: [], rejected: [], broke: [] },
  };
  for (const line of readFileSync(path, 'utf8').trimEnd().split('\n')) {
    const [type, entry] = JSON.parse(line);
    journal[type].push(entry);
  }
  return journal;
}

export class Journal {
  /** How many messages have been accepted. */
  accepted = 0;
  private places = 0;
  private messages = 0;
  private readonly file: WriteStream;

  constructor(readonly path: string) {
    this.file = createWriteStream(path);
  }

  write<Type extends keyof Entries>(type: Type, entry: Entries[Type]) {
    this.file.write(`${JSON.stringify([type, { ...entry, at: Date.now() }])}\n`);
  }

  newPlace() {
    return ++this.places;
  }

  /** Call it just before the message leaves. */
  newMessage(path: string, place = this.newPlace(), payer?: string) {
    const tag = tagFor(place, ++this.messages);
    let isCounted = false;
    this.write('sent', { tag, path, payer });
    return {
      tag,
      accept: (id?: string) => {
        if (!isCounted) this.accepted++;
        isCounted = true;
        this.write('accepted', { tag, id });
      },
      settle: (served: boolean, status?: string) => {
        this.write('settled', { tag, status, served });
        return served;
      },
    };
  }

  async close() {
    await once(this.file.end(), 'close');
  }
}

export type Message = ReturnType<Journal['newMessage']>;
