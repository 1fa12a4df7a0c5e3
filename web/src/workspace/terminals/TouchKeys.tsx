// The keys that a phone's keyboard lacks.
import { Button } from '../../ui/Button';

const KEYS = { Esc: '\x1b', Tab: '\t', 'Ctrl-C': '\x03', 'Ctrl-D': '\x04' };
/** The last letter of what each sends. */
const ARROWS = { '↑': 'A', '↓': 'B', '←': 'D', '→': 'C' };

interface Props {
  onKeys: (keys: string) => void;
  onArrow: (letter: string) => void;
}

export function TouchKeys({ onKeys, onArrow }: Props) {
  const buttons = (keys: Record<string, string>, press: (value: string) => void) =>
    Object.entries(keys).map(([name, value]) => (
      <Button key={name} small onClick={() => press(value)}>
        {name}
      </Button>
    ));
  return (
    // The screen keeps the focus, and so the keyboard stays up.
    <div className="touch-keys" onMouseDown={(event) => event.preventDefault()}>
      {buttons(KEYS, onKeys)}
      {buttons(ARROWS, onArrow)}
    </div>
  );
}
