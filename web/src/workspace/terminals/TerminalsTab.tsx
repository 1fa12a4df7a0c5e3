import './terminals.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Bot, Globe, Plus, SquareTerminal } from 'lucide-react';
import { useRef, useState } from 'react';
import { lazyPage } from '../../lib/lazy';
import { Button } from '../../ui/Button';
import { Loaded } from '../../ui/Loaded';
import { Menu, MenuItem } from '../../ui/Menu';
import { toastError } from '../../ui/Notice';
import { Empty } from '../../ui/Page';
import { useKept } from '../frame/kept';
import type { Place } from '../frame/tabs';
import { dismissTerminal, freeName, openTerminal, type Terminal, terminalsQuery } from './queries';

const TerminalScreen = lazyPage(() => import('./TerminalScreen'));

function describe({ status, exit_code, reason, result, access }: Terminal): string {
  if (status === 'exited') return reason ?? `Exited with code ${exit_code}.`;
  if (result?.by === 'done')
    return `It says that it ${result.exit_code ? 'failed' : 'is done'}. ${result.message ?? ''}`;
  return access === 'view' ? 'You are watching.' : 'Running. Shift-Esc leaves the terminal.';
}

function stateOf({ status, exit_code, reason }: Terminal): string {
  if (status === 'running') return 'running';
  return exit_code === 0 || reason ? 'ended' : 'failed';
}

function OpenMenu({ onOpen }: { onOpen: (network: boolean) => void }) {
  return (
    <Menu
      align="end"
      trigger={
        <Button small icon={Plus}>
          New terminal
        </Button>
      }
    >
      <MenuItem onSelect={() => onOpen(false)}>
        <SquareTerminal /> Without the network
      </MenuItem>
      <MenuItem onSelect={() => onOpen(true)}>
        <Globe /> With the network
      </MenuItem>
    </Menu>
  );
}

function Footer({ terminal }: { terminal: Terminal }) {
  const dismiss = useMutation({ mutationFn: dismissTerminal, onError: toastError });
  const isRunning = terminal.status === 'running';
  return (
    <div className="terminal-footer">
      <span className="grow hint" role="status">
        {describe(terminal)}
      </span>
      {terminal.access === 'participate' && (
        <Button
          small
          tone="quiet"
          busy={dismiss.isPending}
          onClick={() => dismiss.mutate(terminal)}
        >
          {isRunning ? 'Close terminal' : 'Remove terminal'}
        </Button>
      )}
    </div>
  );
}

export default function TerminalsTab({ folderId, canWrite }: Place) {
  const terminals = useQuery(terminalsQuery(folderId));
  // Until one is chosen, the newest shows, so that an agent's work comes into view.
  const [chosen, setChosen] = useKept<string | undefined>(folderId, 'terminal', undefined);
  const [focused, setFocused] = useState<string>();
  const current = terminals.data?.find(({ id }) => id === chosen) ?? terminals.data?.at(-1);
  const currentRef = useRef<HTMLButtonElement>(null);

  function choose({ id }: Terminal) {
    setChosen(id);
    setFocused(id);
  }
  const open = useMutation({
    mutationFn: (network: boolean) =>
      openTerminal(folderId, freeName(terminals.data ?? []), network),
    onSuccess: choose,
    onError: toastError,
  });
  const opener = canWrite && <OpenMenu onOpen={open.mutate} />;

  return (
    <Loaded query={terminals}>
      {() =>
        current ? (
          <>
            <div className="terminal-bar">
              <div className="terminal-names" role="group" aria-label="Terminals">
                {terminals.data?.map((terminal) => (
                  <button
                    key={terminal.id}
                    ref={terminal === current ? currentRef : undefined}
                    className={stateOf(terminal)}
                    aria-pressed={terminal === current}
                    title={describe(terminal)}
                    onClick={() => choose(terminal)}
                  >
                    <span className="truncate">{terminal.name}</span>
                    {terminal.chat_id && <Bot aria-label="An agent's" />}
                    {terminal.network && <Globe aria-label="Has the network" />}
                  </button>
                ))}
              </div>
              {opener}
            </div>
            <TerminalScreen
              key={current.id}
              id={current.id}
              canType={current.access === 'participate'}
              isRunning={current.status === 'running'}
              takesFocus={focused === current.id}
              onEnter={() => setChosen(current.id)}
              onLeave={() => currentRef.current?.focus()}
            />
            <Footer terminal={current} />
          </>
        ) : (
          <Empty
            title="No terminals"
            intro="A terminal runs in the project's sandbox. Those that agents open appear here too."
            action={opener}
          />
        )
      }
    </Loaded>
  );
}
