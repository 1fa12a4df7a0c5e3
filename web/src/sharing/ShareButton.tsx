import { Share2, Users } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { lazyPart } from '../lib/lazy';
import { IconButton } from '../ui/Button';
import type { Subject } from './subject';

const ShareDialog = lazyPart(() => import('./ShareDialog'));

interface Props {
  subject: Subject;
  small?: boolean;
  /** Others are known to have it. */
  shared?: boolean;
}

/** Lets an owner share, and shows anyone else who has access. */
export function ShareButton({ subject, small, shared }: Props) {
  const [open, setOpen] = useState(false);
  const canShare = useCanWrite() && subject.access === 'owner';
  return (
    <>
      <IconButton
        small={small}
        label={`${canShare ? 'Share' : 'Who has'} ${subject.name}`}
        icon={canShare && !shared ? Share2 : Users}
        onClick={() => setOpen(true)}
      />
      {open && <ShareDialog subject={subject} onClose={() => setOpen(false)} />}
    </>
  );
}
