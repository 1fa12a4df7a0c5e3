import { useMutation, useQuery } from '@tanstack/react-query';
import { usableAgentsQuery } from '../agents/queries';
import { refresh } from '../api/cache';
import { api, unwrap } from '../api/client';
import { formatMoment, plural } from '../lib/format';
import { Button } from '../ui/Button';
import { SelectField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { Notice, toast, toastError } from '../ui/Notice';
import { Section } from '../ui/Page';
import { reflectionQuery } from './queries';

export function Reflection() {
  const query = useQuery(reflectionQuery);
  const agents = useQuery(usableAgentsQuery).data;
  const choose = useMutation({
    mutationFn: (id: string) =>
      unwrap(api.PATCH('/api/reflection', { body: { agent_id: id || null } })),
    onSuccess: () => refresh('memories', 'reflection'),
    onError: toastError,
  });
  const run = useMutation({
    mutationFn: () => unwrap(api.POST('/api/reflection/run')),
    onSuccess: ({ proposed }) =>
      toast(proposed > 0 ? `${plural(proposed, 'change')} to review` : 'Nothing new to propose'),
    onSettled: () => refresh('memories'),
    onError: toastError,
  });

  return (
    <Section
      title="Reflection"
      intro="A model reads what you have newly written in private chats, and proposes memories to add, merge or forget."
      action={
        query.data?.agent_id && (
          <Button small busy={run.isPending} onClick={() => run.mutate()}>
            Reflect now
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {({ agent_id, reflected_at, error }) => (
          <>
            <SelectField
              label="Reflect with"
              hint={`At most one call every six hours, under your budgets.${
                reflected_at ? ` Last: ${formatMoment(reflected_at)}.` : ''
              }`}
              value={choose.isPending ? choose.variables : (agent_id ?? '')}
              onValue={(id) => choose.mutate(id)}
            >
              <option value="">Off</option>
              {agents?.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}’s model
                </option>
              ))}
            </SelectField>
            {agent_id && error && <Notice>The last try failed. {error}</Notice>}
          </>
        )}
      </Loaded>
    </Section>
  );
}
