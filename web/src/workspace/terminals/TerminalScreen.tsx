import '@xterm/xterm/css/xterm.css';
import { FitAddon } from '@xterm/addon-fit';
import { Terminal as Screen } from '@xterm/xterm';
import { useEffect, useRef, useState } from 'react';
import { whileVisible } from '../../api/stream';
import { ErrorNotice, toastError } from '../../ui/Notice';
import { Link } from './link';
import { allowStyles } from './styles';

const SCROLLBACK_LINES = 10_000;

interface Props {
  id: string;
  canType: boolean;
  isRunning: boolean;
  takesFocus: boolean;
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

/** Keeps the screen as large as its box, and the terminal as large as the screen. */
function keepFitted(screen: Screen, box: HTMLElement, claimSize: () => void): () => void {
  const fit = new FitAddon();
  screen.loadAddon(fit);
  const refit = () => {
    if (box.clientWidth > 0) fit.fit();
  };
  refit();
  claimSize();
  screen.onResize(claimSize);
  screen.textarea?.addEventListener('focus', claimSize);
  const observer = new ResizeObserver(refit);
  observer.observe(box);
  return () => observer.disconnect();
}

export default function TerminalScreen({ id, canType, ...rest }: Props) {
  const boxRef = useRef<HTMLDivElement>(null);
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
    const link = new Link(id, screen, setError);

    screen.attachCustomKeyEventHandler(({ key, shiftKey }) => {
      const leaves = shiftKey && key === 'Escape';
      if (leaves) latest.current.onLeave();
      return !leaves;
    });
    screen.onData((keys) => {
      if (canType && latest.current.isRunning) link.type(keys).catch(toastError);
    });
    const claimSize = () => latest.current.isRunning && void link.claimSize();
    const stopFitting = canType ? keepFitted(screen, box, claimSize) : undefined;
    const stopFollowing = whileVisible((signal) => void link.follow(signal, !canType));
    if (latest.current.takesFocus) screen.focus();

    return () => {
      stopFollowing();
      stopFitting?.();
      screen.dispose();
      dropStyles();
    };
  }, [id, canType]);

  return (
    <>
      <ErrorNotice error={error} />
      <div className="terminal-frame">
        <div ref={boxRef} className={canType ? 'terminal-box' : 'terminal-box watched'} />
      </div>
    </>
  );
}
