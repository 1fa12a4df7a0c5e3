import { useMutation } from '@tanstack/react-query';
import { Power } from 'lucide-react';
import { Button } from './Button';
import { toastError } from './Notice';

interface Props {
  enabled: boolean;
  onEnable: (enabled: boolean) => Promise<unknown>;
}

export function PowerButton({ enabled, onEnable }: Props) {
  const toggle = useMutation({ mutationFn: () => onEnable(!enabled), onError: toastError });
  return (
    <Button icon={Power} busy={toggle.isPending} onClick={() => toggle.mutate()}>
      {enabled ? 'Turn off' : 'Turn on'}
    </Button>
  );
}
