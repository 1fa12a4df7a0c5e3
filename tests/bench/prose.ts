// Any number of different sentences, the same each time. They wander through the manual's own word
// pairs, which gives English its common words, and take in names whose use follows Zipf's law.

import { readdirSync, readFileSync } from 'node:fs';

const DOCS = new URL('../../docs/', import.meta.url);
const NAMES = 100_000;
const SYLLABLES = [...'bdfgklmnprstvz'].flatMap((c) => [...'aeiou'].map((vowel) => c + vowel));

export class Prose {
  private state = 1;
  private readonly words = readdirSync(DOCS)
    .filter((name) => name.endsWith('.md'))
    .flatMap((name) => readFileSync(new URL(name, DOCS), 'utf8').match(/[A-Za-z]+/g) ?? []);
  private readonly followers = new Map<string, string[]>();

  constructor() {
    for (const [i, word] of this.words.slice(0, -1).entries()) {
      if (!this.followers.has(word)) this.followers.set(word, []);
      this.followers.get(word)!.push(this.words[i + 1]);
    }
  }

  /** Of `least` to `most` words. */
  sentence(least: number, most: number) {
    const length = least + Math.floor(this.random() * (most - least + 1));
    const words: string[] = [];
    for (let last = ''; words.length < length;) {
      last = this.pick(this.followers.get(last) ?? this.words);
      words.push(this.random() < 0.1 ? this.name() : last);
    }
    return words.join(' ');
  }

  private name() {
    let name = '';
    const rank = Math.floor(NAMES ** this.random());
    for (let n = rank * 7919 + 5000; n > 0; n = Math.floor(n / SYLLABLES.length))
      name += SYLLABLES[n % SYLLABLES.length];
    return name;
  }

  private pick(list: string[]) {
    return list[Math.floor(this.random() * list.length)];
  }

  private random() {
    this.state = (this.state * 48271) % 2147483647;
    return this.state / 2147483647;
  }
}
