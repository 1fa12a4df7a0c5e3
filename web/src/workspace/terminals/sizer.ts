// Only whoever types sets a terminal's size, so that a look from a phone squeezes nobody's program.
// The others see it as large as it is, in a box that scrolls. One that has ended is wrapped to fit.
import { FitAddon } from '@xterm/addon-fit';
import type { Terminal as Screen } from '@xterm/xterm';

export type Role = 'types' | 'watches' | 'reads';

export class Sizer {
  private readonly fit = new FitAddon();
  private readonly observer = new ResizeObserver(() => this.refit());
  /** Someone else has resized it since. */
  private isOverruled = false;

  constructor(
    private readonly screen: Screen,
    private readonly box: HTMLElement,
    private readonly role: () => Role,
    private readonly claim: () => void,
  ) {
    screen.loadAddon(this.fit);
    screen.onCursorMove(() => this.showCursor());
    screen.onKey(() => this.isOverruled && this.refit());
    this.observer.observe(box);
  }

  refit(): void {
    if (this.box.clientWidth === 0 || this.role() === 'watches') return;
    this.fit.fit();
    this.isOverruled = false;
    if (this.role() === 'types') this.claim();
  }

  /** Call with the size that the server last gave. */
  follow(columns: number, rows: number): void {
    if (this.role() === 'watches') this.screen.resize(columns, rows);
    this.isOverruled = columns !== this.screen.cols || rows !== this.screen.rows;
  }

  stop(): void {
    this.observer.disconnect();
  }

  private showCursor(): void {
    const { box, screen } = this;
    const bottom = (box.scrollHeight * (screen.buffer.active.cursorY + 1)) / screen.rows;
    box.scrollTop = bottom - box.clientHeight;
  }
}
