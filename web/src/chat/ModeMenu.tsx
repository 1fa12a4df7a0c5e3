import { Bug, Check, ChevronDown, ClipboardList, Hammer, MessageCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Chat } from '../api/types';
import { Button } from '../ui/Button';
import { Menu, MenuItem } from '../ui/Menu';

type Mode = Chat['mode'];

const MODES = {
  general: { label: 'General', icon: MessageCircle, about: 'Anything that the agent may do' },
  build: { label: 'Build', icon: Hammer, about: 'Makes the change and runs the tests' },
  plan: { label: 'Plan', icon: ClipboardList, about: 'Reads, and writes only under plans/' },
  debug: { label: 'Debug', icon: Bug, about: 'Reproduces a fault, then fixes it' },
} satisfies Record<Mode, object>;

const NAMES = Object.keys(MODES) as Mode[];

export const modeNamed = (name: string | null) => NAMES.find((mode) => mode === name) ?? 'general';

interface Props {
  mode: Mode;
  /** Not given to someone who may not change it. */
  onPick?: (mode: Mode) => void;
  /** More items. */
  children?: ReactNode;
}

export function ModeMenu({ mode, onPick, children }: Props) {
  const { label, icon } = MODES[mode];
  return (
    <Menu
      trigger={
        <Button small tone="quiet" icon={icon} aria-label={`Mode: ${label}`}>
          {label}
          <ChevronDown />
        </Button>
      }
    >
      {(onPick ? NAMES : [mode]).map((name) => {
        const { label, icon: Icon, about } = MODES[name];
        return (
          <MenuItem key={name} onSelect={() => onPick?.(name)}>
            <Icon />
            <div className="grow">
              <div>{label}</div>
              <div className="hint">{onPick ? about : `${about}. The chat’s owner chooses.`}</div>
            </div>
            {name === mode && <Check role="img" aria-label="Current" />}
          </MenuItem>
        );
      })}
      {children}
    </Menu>
  );
}
