// Any amount of what people and models write to each other, the same each time: prose, some of it
// not in English, and code, with its quotes, backslashes and short lines.

import { readdirSync, readFileSync } from 'node:fs';
import { Prose } from './prose.ts';

const SOURCES = new URL('../../common/', import.meta.url);
const CODE_LINES = 30;
const ASIDES = [
  'Größere Änderungen prüfen wir später – „vielleicht“ morgen.',
  'この変更は来週のリリースに含めます。',
  'Проверьте, пожалуйста, журнал ошибок.',
  'It’s in "C:\\Users\\Zoë\\notes" 🎉, at 3 °C ± 0.5.',
];

export class Writing {
  private readonly prose = new Prose();
  private readonly lines = readdirSync(SOURCES)
    .filter((name) => name.endsWith('.c'))
    .flatMap((name) => readFileSync(new URL(name, SOURCES), 'utf8').split('\n'));
  private line = 0;
  private asides = 0;

  /** At most this many bytes of UTF-8, and nearly that. */
  text(bytes: number) {
    const blocks: string[] = [];
    for (let size = 0; size < bytes; size += Buffer.byteLength(blocks.at(-1)!))
      blocks.push(blocks.length % 4 === 1 ? this.code() : this.paragraph());
    const whole = Buffer.from(blocks.join(''));
    return new TextDecoder().decode(whole.subarray(0, bytes), { stream: true });
  }

  private paragraph() {
    const aside = ASIDES[this.asides++ % ASIDES.length];
    return `${this.prose.sentence(10, 30)}. ${aside} ${this.prose.sentence(20, 50)}.\n\n`;
  }

  private code() {
    this.line = (this.line + CODE_LINES) % (this.lines.length - CODE_LINES);
    return `\`\`\`c\n${this.lines.slice(this.line, this.line + CODE_LINES).join('\n')}\n\`\`\`\n\n`;
  }
}

/** That many pieces of a reply, cut about as a tokeniser would. */
export const tokens = (count: number) =>
  ` ${new Writing().text(count * 20)}`.match(/\s*\S{1,6}/gu)!.slice(0, count);
