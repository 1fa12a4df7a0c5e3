import { useMutation } from '@tanstack/react-query';
import { useLocation } from 'wouter';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Subscription } from '../api/types';
import { useFields } from '../lib/hooks';
import { Dialog, FormDialog } from '../ui/Dialog';
import { CheckField, TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Disclosure } from '../ui/Page';
import { SecretField, SecretOnce } from './parts';
import { HOME } from './queries';

type EventType = Subscription['events'][number];

const EVENTS: Record<EventType, string> = {
  'run.completed': 'An agent has answered you. The event holds its reply.',
  'run.failed': 'It could not answer.',
  'run.cancelled': 'It was stopped.',
  'approval.requested': 'It waits for your approval.',
  'notification.created': 'Covey has something to tell you, such as a budget’s warning.',
  'task.completed': 'A task of yours is done. The event holds its result.',
  'task.failed': 'It has failed, and will not be tried again unless someone asks.',
};

const useSubscriptionFields = (subscription?: Subscription) =>
  useFields({
    name: subscription?.name ?? '',
    url: subscription?.url ?? '',
    events: subscription?.events ?? ['run.completed', 'run.failed'],
  });

function Fields({ values: { events }, bind, change }: ReturnType<typeof useSubscriptionFields>) {
  const choose = (type: EventType, wanted: boolean) =>
    change({ events: wanted ? [...events, type] : events.filter((other) => other !== type) });
  return (
    <>
      <TextField label="Name" required {...bind('name')} />
      <TextField
        label="Address"
        type="url"
        required
        hint="Where events are posted. Only an admin’s may be private."
        {...bind('url')}
      />
      <div role="group" aria-label="Events" className="stack tight">
        {(Object.keys(EVENTS) as EventType[]).map((type) => (
          <CheckField
            key={type}
            label={type}
            hint={EVENTS[type]}
            value={events.includes(type)}
            onValue={(wanted) => choose(type, wanted)}
          />
        ))}
      </div>
    </>
  );
}

export function NewSubscription({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const fields = useSubscriptionFields();
  const signing = useFields({ secret: '' });
  const create = useMutation({
    mutationFn: () => {
      const body = { ...fields.values, secret: signing.values.secret || undefined };
      return unwrap(api.POST('/api/subscriptions', { body }));
    },
    onSuccess: () => refresh('subscriptions'),
    gcTime: 0,
  });
  const made = create.data;
  return (
    <Dialog kind="wide" title="New outbound webhook" onClose={onClose}>
      {made ? (
        <SecretOnce secret={made.secret} onDone={() => navigate(`${HOME}/out/${made.id}`)}>
          <p className="soft">
            The receiver checks each event with it, using any library for Standard Webhooks.
          </p>
        </SecretOnce>
      ) : (
        <Form action={create} submitLabel="Create webhook">
          <Fields {...fields} />
          <Disclosure summary="More settings">
            <SecretField {...signing.bind('secret')} />
          </Disclosure>
        </Form>
      )}
    </Dialog>
  );
}

interface EditProps {
  subscription: Subscription;
  onClose: () => void;
}

export function EditSubscription({ subscription, onClose }: EditProps) {
  const fields = useSubscriptionFields(subscription);

  async function save() {
    await unwrap(
      api.PATCH('/api/subscriptions/{id}', { ...byId(subscription.id), body: fields.edited() }),
    );
    await refresh('subscriptions');
  }

  return (
    <FormDialog
      kind="wide"
      title="Edit webhook"
      submitLabel="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <Fields {...fields} />
    </FormDialog>
  );
}
