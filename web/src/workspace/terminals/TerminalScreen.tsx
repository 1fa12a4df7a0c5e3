import '@xterm/xterm/css/xterm.css';
import { Terminal as Screen } from '@xterm/xterm';
import { useEffect, useRef, useState } from 'react';
import { whileVisible } from '../../api/stream';
import { ErrorNotice, toastError } from '../../ui/Notice';
import { Link } from './link';
import { type Role, Sizer } from './sizer';
import { allowStyles } from './styles';
import { TouchKeys } from './TouchKeys';

const SCROLLBACK_LINES = 10_000;

interface Props {
  id: string;
  canType: boolean;
  isRunning: boolean;
  takesFocus: boolean;
  onEnter: () => void;
  /** Shift-Esc leads out, since the terminal takes Tab. */
  onLeave: () => void;
}

function newScreen(box: HTMLElement): Screen {
  const { fontFamily, color, backgroundColor } = getComputedStyle(box);
  return new Screen({
    fontFamily,
    fontSize: 13,
    scrollback: SCROLLBACK_LINES,
    minimumContrastRatio: 4.5,
    theme: { foreground: color, background: backgroundColor, cursor: color },
  });
}

/** Ctrl-C goes to the program unless there is something to copy. */
const copies = (screen: Screen, { key, ctrlKey }: KeyboardEvent) =>
  ctrlKey && key === 'c' && screen.hasSelection();

export default function TerminalScreen({ id, canType, ...rest }: Props) {
  const boxRef = useRef<HTMLDivElement>(null);
  const screenRef = useRef<Screen>(null);
  const sizerRef = useRef<Sizer>(null);
  const [error, setError] = useState<Error | null>(null);
  const latest = useRef(rest);
  useEffect(() => {
    latest.current = rest;
  });

  useEffect(() => {
    const box = boxRef.current;
    if (!box) return;
    const screen = newScreen(box);
    const dropStyles = allowStyles(() => screen.open(box));
    screenRef.current = screen;

    function role(): Role {
      if (!latest.current.isRunning) return 'reads';
      return canType && document.activeElement === screen.textarea ? 'types' : 'watches';
    }
    const sizer = new Sizer(screen, box, role, () => void link.claimSize());
    const link = new Link(id, screen, setError, (columns, rows) => sizer.follow(columns, rows));
    sizerRef.current = sizer;
    screen.textarea?.addEventListener('focus', () => {
      latest.current.onEnter();
      sizer.refit();
    });

    screen.attachCustomKeyEventHandler((event) => {
      const leaves = event.shiftKey && event.key === 'Escape';
      if (leaves) latest.current.onLeave();
      if (!copies(screen, event)) return !leaves;
      // Once the browser has copied it, so that the next Ctrl-C interrupts.
      setTimeout(() => screen.clearSelection());
      return false;
    });
    // A screen also answers a program's queries, and those must not be answered by all who look.
    screen.onData((keys) => {
      if (role() === 'types') link.type(keys).catch(toastError);
    });
    const stopFollowing = whileVisible((signal) => void link.follow(signal));
    if (latest.current.takesFocus) screen.focus();

    return () => {
      stopFollowing();
      sizer.stop();
      screen.dispose();
      dropStyles();
    };
  }, [id, canType]);

  useEffect(() => sizerRef.current?.refit(), [rest.isRunning]);

  function press(keys: string) {
    screenRef.current?.focus();
    screenRef.current?.input(keys);
  }
  const arrow = (letter: string) =>
    press(`\x1b${screenRef.current?.modes.applicationCursorKeysMode ? 'O' : '['}${letter}`);

  return (
    <>
      <ErrorNotice error={error} />
      <div className="terminal-frame">
        <div ref={boxRef} className="terminal-box" />
      </div>
      {canType && rest.isRunning && <TouchKeys onKeys={press} onArrow={arrow} />}
    </>
  );
}
