import { useMutation } from '@tanstack/react-query';
import { useRef, useState } from 'react';
import { useLocation } from 'wouter';
import { useMe } from '../account/me';
import { type ModelChoice, ModelField } from '../agents/ModelField';
import { cache } from '../api/cache';
import { api, unwrap } from '../api/client';
import type { Provider, Starter } from '../api/types';
import { Avatar } from '../ui/Bird';
import { Choice } from '../ui/Choice';
import { CheckField, TextArea } from '../ui/Field';
import { Form } from '../ui/Form';

interface Props {
  starters: Starter[];
  providers: Provider[];
  initialModel: ModelChoice;
}

export function AgentsStep({ starters, providers, initialModel }: Props) {
  const isAdmin = useMe().role === 'admin';
  const [, navigate] = useLocation();
  const [model, setModel] = useState(initialModel);
  const [shared, setShared] = useState(isAdmin);
  const [drafts, setDrafts] = useState(
    starters.map((starter, place) => ({ ...starter, chosen: place === 0 })),
  );
  const chosen = drafts.filter((draft) => draft.chosen);
  const edit = (key: string, changes: Partial<(typeof drafts)[number]>) =>
    setDrafts(drafts.map((draft) => (draft.key === key ? { ...draft, ...changes } : draft)));

  // Agents' ids by starter, so that a second try after a failure makes none twice.
  const created = useRef(new Map<string, string>());
  const create = useMutation({
    mutationFn: async () => {
      if (chosen.length === 0) throw new Error('Choose at least one agent.');
      for (const { key, name, description, personality, instructions } of chosen) {
        if (created.current.has(key)) continue;
        const agent = await unwrap(
          api.POST('/api/agents', {
            body: {
              name,
              description,
              personality,
              instructions,
              ...model,
              visibility: shared ? 'team' : 'private',
            },
          }),
        );
        created.current.set(key, agent.id);
      }
      const [first = ''] = created.current.values();
      // The chat page must not open on the cached, empty list.
      cache.removeQueries({ queryKey: ['agents'] });
      navigate(`/?agent=${first}`, { replace: true });
    },
  });

  return (
    <Form action={create} submitLabel="Start chatting">
      <fieldset className="choices large" aria-label="Starter agents">
        {drafts.map(({ key, name, description, chosen }) => (
          <Choice key={key} checked={chosen} onChange={() => edit(key, { chosen: !chosen })}>
            <Avatar id={key} />
            <span>
              <strong>{name}</strong>
              <span className="hint">{description}</span>
            </span>
          </Choice>
        ))}
      </fieldset>
      {chosen.map(({ key, name, personality }) => (
        <TextArea
          key={key}
          label={`${name}’s personality`}
          hint="A suggestion. Make it your own."
          value={personality}
          onValue={(personality) => edit(key, { personality })}
        />
      ))}
      <ModelField label="Model" providers={providers} value={model} onValue={setModel} />
      {isAdmin && (
        <CheckField
          label="Share with the team"
          hint="People you add can chat with these agents. Their chats stay their own."
          value={shared}
          onValue={setShared}
        />
      )}
    </Form>
  );
}
