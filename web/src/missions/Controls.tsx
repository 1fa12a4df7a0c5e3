import { useMutation } from '@tanstack/react-query';
import { Pause, Pencil, Play } from 'lucide-react';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { forget } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Mission } from '../api/types';
import { Button, LinkButton } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { FormDialog } from '../ui/Dialog';
import { toastError } from '../ui/Notice';
import { CapFields } from './CapFields';
import { hasEnded, steerMission, updateMission } from './queries';
import { MaxWavesField } from './WaveFields';

/** The one thing that is most likely wanted next: to start, pause or resume it. */
export function MainButton({ mission }: { mission: Mission }) {
  const [raising, setRaising] = useState(false);
  const { id, status } = mission;
  const steer = useMutation({
    mutationFn: (verb: 'start' | 'pause') => steerMission(id, verb),
    onError: toastError,
  });
  const press = (verb: 'start' | 'pause') => ({
    busy: steer.isPending,
    onClick: () => steer.mutate(verb),
  });
  return (
    <>
      {status === 'running' && (
        <Button small icon={Pause} {...press('pause')}>
          Pause
        </Button>
      )}
      {(status === 'draft' || status === 'paused') && (
        <Button small tone="primary" icon={Play} {...press('start')}>
          {status === 'draft' ? 'Start' : 'Resume'}
        </Button>
      )}
      {status === 'budget_exhausted' && (
        <Button small tone="primary" icon={Play} onClick={() => setRaising(true)}>
          Raise the cap
        </Button>
      )}
      {raising && <RaiseDialog mission={mission} onClose={() => setRaising(false)} />}
    </>
  );
}

function RaiseDialog({ mission, onClose }: { mission: Mission; onClose: () => void }) {
  const [budget, setBudget] = useState(mission.budget);
  const [waves, setWaves] = useState(mission.waves);

  async function resume() {
    await updateMission(mission.id, {
      budget,
      waves: waves ? { max_waves: waves.max_waves } : undefined,
    });
    await steerMission(mission.id, 'start');
  }

  return (
    <FormDialog
      title="Raise the cap"
      submitLabel="Save and resume"
      onSubmit={resume}
      onClose={onClose}
    >
      <p className="soft">{mission.reason} Each cap counts from the mission’s start.</p>
      <CapFields used={mission.used} value={budget} onValue={setBudget} />
      {waves && <MaxWavesField value={waves} onValue={setWaves} />}
    </FormDialog>
  );
}

export function Controls({ mission }: { mission: Mission }) {
  const [, navigate] = useLocation();
  const [cancelling, setCancelling] = useState(false);
  const { id, title } = mission;

  async function remove() {
    await unwrap(api.DELETE('/api/missions/{id}', byId(id)));
    navigate('/missions');
    await forget('missions', id);
  }

  return (
    <>
      {!hasEnded(mission) && (
        <>
          <LinkButton small icon={Pencil} href={`/missions/${id}/edit`}>
            Edit
          </LinkButton>
          <Button small onClick={() => setCancelling(true)}>
            Cancel mission
          </Button>
        </>
      )}
      <DeleteButton name={title} onDelete={remove}>
        It stops, and its timeline and reports are gone for good. Its chat stays.
      </DeleteButton>
      {cancelling && (
        <FormDialog
          danger
          title="End this mission for good?"
          submitLabel="End mission"
          onSubmit={() => steerMission(id, 'cancel')}
          onClose={() => setCancelling(false)}
        >
          <p className="soft">It cannot be resumed. Its chat, timeline and reports stay.</p>
        </FormDialog>
      )}
    </>
  );
}
