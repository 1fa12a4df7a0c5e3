import type { Agent } from '../api/types';
import { CheckField } from '../ui/Field';
import { Badge } from '../ui/Page';

type Visibility = Agent['visibility'];

export function VisibilityBadge({ visibility }: { visibility: Visibility }) {
  return visibility === 'team' ? <Badge tone="good">Team</Badge> : <Badge>Private</Badge>;
}

interface Props {
  hint: string;
  value: Visibility;
  onValue: (value: Visibility) => void;
}

export function VisibilityField({ hint, value, onValue }: Props) {
  return (
    <CheckField
      label="Share with the team"
      hint={hint}
      value={value === 'team'}
      onValue={(shared) => onValue(shared ? 'team' : 'private')}
    />
  );
}
