import { useMutation } from '@tanstack/react-query';
import { Camera, Drama, Pause, Play } from 'lucide-react';
import { useLocation } from 'wouter';
import { forget, refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import { saveFile } from '../lib/save';
import { Button } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { toastError } from '../ui/Notice';
import type { Swarm } from './queries';

/** The props of a button that does this, and says so if it fails. */
function usePress(mutationFn: () => Promise<unknown>) {
  const action = useMutation({ mutationFn, onError: toastError });
  return { small: true, busy: action.isPending, onClick: () => action.mutate() };
}

export function Controls({ swarm }: { swarm: Swarm }) {
  const [, navigate] = useLocation();
  const { id, name } = swarm;
  const paused = swarm.status === 'paused';

  const steer = usePress(async () => {
    await unwrap(api.POST(`/api/swarms/{id}/${paused ? 'resume' : 'pause'}`, byId(id)));
    await refresh('swarms');
  });
  const rehearse = usePress(async () => {
    const copy = await unwrap(api.POST('/api/swarms/{id}/rehearse', byId(id)));
    navigate(`/swarms/${copy.id}`);
    await refresh('swarms');
  });
  const snapshot = usePress(async () => {
    const declaration = await unwrap(api.GET('/api/swarms/{id}/snapshot', byId(id)));
    saveFile(`${name}.json`, new Blob([JSON.stringify(declaration, null, 2), '\n']));
  });

  async function remove() {
    await unwrap(api.DELETE('/api/swarms/{id}', byId(id)));
    navigate('/swarms');
    await forget('swarms', id);
  }

  return (
    <div className="row wrap">
      <Button tone={paused ? 'primary' : 'plain'} icon={paused ? Play : Pause} {...steer}>
        {paused ? 'Resume' : 'Pause'}
      </Button>
      {!swarm.rehearsal && (
        <Button icon={Drama} {...rehearse}>
          Rehearse a copy
        </Button>
      )}
      <Button icon={Camera} {...snapshot}>
        Save a snapshot
      </Button>
      <DeleteButton name={name} onDelete={remove}>
        Its agents stop, and its messages, chats and objects’ state are gone for good.
      </DeleteButton>
    </div>
  );
}
