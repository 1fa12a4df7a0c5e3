import { ArrowDown } from 'lucide-react';
import { IconButton } from '../../ui/Button';

export function LatestButton({ onClick }: { onClick: () => void }) {
  return (
    <IconButton
      tone="plain"
      className="to-bottom"
      label="Go to the latest message"
      icon={ArrowDown}
      onClick={onClick}
    />
  );
}
