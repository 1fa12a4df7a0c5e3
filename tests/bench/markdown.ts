// Replies as a model writes them to a programmer. No two are alike, and the code is the web app's.

import { readdirSync, readFileSync } from 'node:fs';
import { range } from '../support/fixtures.ts';
import { Prose } from './prose.ts';

const SOURCES = new URL('../../web/src/', import.meta.url);

export class Writer {
  readonly code = readdirSync(SOURCES, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts') && !name.endsWith('.d.ts'))
    .flatMap((name) => readFileSync(new URL(name, SOURCES), 'utf8').split('\n'));
  private readonly prose = new Prose();
  private replies = 0;

  question() {
    return `${this.prose.sentence(5, 40)}?`;
  }

  /** About 1 kB. Every second one has a list, every third code, and every tenth a table. */
  reply() {
    const n = this.replies++;
    const blocks = [
      n % 4 === 0 && `## ${this.words(4)}`,
      this.paragraph(),
      n % 2 === 0 && this.lines(4, () => `- **${this.words(2)}**: ${this.words(12)}`),
      n % 3 === 0 && this.codeBlock(n * 37, 8 + (n % 40)),
      n % 10 === 0 && this.table(),
      this.paragraph(),
    ];
    return blocks.filter(Boolean).join('\n\n');
  }

  codeBlock(from: number, length: number) {
    return `\`\`\`ts\n${this.lines(length, (i) => this.code[(from + i) % this.code.length])}\n\`\`\``;
  }

  private paragraph() {
    const link = `[${this.words(2)}](https://example.com/${this.words(1)})`;
    return `${this.words(20)} \`${this.words(1)}\`. ${this.words(20)} ${link}, *${this.words(3)}*.`;
  }

  private table() {
    const row = () => `| ${this.words(2)} | ${this.words(2)} | ${this.words(6)} |`;
    return `${row()}\n|---|---|---|\n${this.lines(5, row)}`;
  }

  private lines(count: number, line: (index: number) => string) {
    return range(count).map(line).join('\n');
  }

  private words(most: number) {
    return this.prose.sentence(Math.ceil(most / 2), most);
  }
}
