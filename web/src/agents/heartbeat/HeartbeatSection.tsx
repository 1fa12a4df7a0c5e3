import { useMutation, useQuery } from '@tanstack/react-query';
import { HeartPulse, Pause, Pencil, Play } from 'lucide-react';
import { useState } from 'react';
import { refresh } from '../../api/cache';
import { api, byId, listAll, unwrap } from '../../api/client';
import type { Heartbeat } from '../../api/types';
import { lazyPart } from '../../lib/lazy';
import { Button } from '../../ui/Button';
import { DeleteButton } from '../../ui/DeleteButton';
import { Loaded } from '../../ui/Loaded';
import { toastError } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import { HeartbeatStatus } from './HeartbeatStatus';

const HeartbeatDialog = lazyPart(() => import('./HeartbeatDialog'));

export function HeartbeatSection({ agentId }: { agentId: string }) {
  const [editing, setEditing] = useState(false);
  const heartbeats = useQuery({
    queryKey: ['heartbeats'],
    queryFn: () => listAll((page) => api.GET('/api/heartbeats', page)),
  });
  const heartbeat = heartbeats.data?.find(({ id }) => id === agentId);
  return (
    <Section
      title="Heartbeat"
      intro="It goes through a checklist by itself, and tells you only when something needs you."
      action={
        heartbeats.data && (
          <Button icon={heartbeat ? Pencil : HeartPulse} onClick={() => setEditing(true)}>
            {heartbeat ? 'Change' : 'Set up'}
          </Button>
        )
      }
    >
      <Loaded query={heartbeats}>
        {() =>
          heartbeat && (
            <>
              <HeartbeatStatus heartbeat={heartbeat} />
              <Controls heartbeat={heartbeat} />
            </>
          )
        }
      </Loaded>
      {editing && (
        <HeartbeatDialog
          agentId={agentId}
          heartbeat={heartbeat}
          onClose={() => setEditing(false)}
        />
      )}
    </Section>
  );
}

function Controls({
  heartbeat: { id, status, run_id, has_work, wakes },
}: {
  heartbeat: Heartbeat;
}) {
  const control = useMutation({
    mutationFn: (verb: 'beat' | 'pause' | 'resume') =>
      unwrap(api.POST(`/api/heartbeats/{id}/${verb}`, byId(id))),
    onSuccess: () => refresh('heartbeats'),
    onError: toastError,
  });
  const isPaused = status === 'paused';

  async function remove() {
    await unwrap(api.DELETE('/api/heartbeats/{id}', byId(id)));
    await refresh('heartbeats');
  }

  return (
    <div className="row wrap">
      <Button
        small
        icon={isPaused ? Play : Pause}
        busy={control.isPending}
        onClick={() => control.mutate(isPaused ? 'resume' : 'pause')}
      >
        {isPaused ? 'Resume' : 'Pause'}
      </Button>
      <Button
        small
        icon={HeartPulse}
        busy={control.isPending}
        disabled={run_id !== null || (!has_work && wakes === 0)}
        onClick={() => control.mutate('beat')}
      >
        Beat now
      </Button>
      <DeleteButton name="Heartbeat" onDelete={remove}>
        Its checklist and its waiting wake events go with it. Its chat stays.
      </DeleteButton>
    </div>
  );
}
