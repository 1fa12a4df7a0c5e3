import { useInfiniteQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useCanWrite, useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Connector, Identity } from '../api/types';
import { useName } from '../sharing/people';
import { Button, LinkButton } from '../ui/Button';
import { FormDialog } from '../ui/Dialog';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Notice } from '../ui/Notice';
import { Badge, Section } from '../ui/Page';
import { Emblem, RecordRow } from '../ui/Record';
import { sendersQuery, updateConnector } from './queries';

const ANYONE = '*';

const STANDINGS = {
  linked: { name: 'Linked', tone: 'good' },
  guest: { name: 'Guest', tone: 'warm' },
  stranger: { name: 'Not let in', tone: '' },
} as const;

/** The list is saved whole, so it is read just before, or another admin's change could be undone. */
async function setAllowed({ connector_id, sender_id }: Identity, isAllowed: boolean) {
  const connector = await unwrap(api.GET('/api/connectors/{id}', byId(connector_id)));
  const others = connector.allow_senders.filter((id) => id !== sender_id);
  await updateConnector(connector_id, {
    allow_senders: isAllowed ? [...others, sender_id] : others,
  });
}

async function remove(identity: Identity) {
  if (identity.standing === 'linked')
    await unwrap(api.DELETE('/api/identities/{id}', byId(identity.id)));
  await setAllowed(identity, false);
}

async function erase(guestId: string) {
  await unwrap(api.POST('/api/users/{id}/erase', byId(guestId)));
  await refresh('connectors');
}

const INTRO =
  'Whoever writes to the bot appears here. A direct message gets them a code that links their ' +
  'Covey account. Without an account, they can be a guest.';

export function Senders({ connector }: { connector: Connector }) {
  const query = useInfiniteQuery(sendersQuery(connector.id));
  const isOpen = connector.allow_senders.includes(ANYONE);
  return (
    <Section
      title="People"
      intro={INTRO}
      action={useCanWrite() && <LinkButton href="/pair">Enter a code</LinkButton>}
    >
      {isOpen && <Notice>Anyone who can reach the bot is let in as a guest.</Notice>}
      <Loaded query={query}>
        {({ pages }) =>
          pages[0]?.items.length ? (
            <ul className="records">
              {pages
                .flatMap(({ items }) => items)
                .map((identity) => (
                  <Sender key={identity.id} identity={identity} isOpen={isOpen} />
                ))}
            </ul>
          ) : (
            <p className="hint">Nobody has written yet.</p>
          )
        }
      </Loaded>
      <MoreButton query={query}>Show more people</MoreButton>
    </Section>
  );
}

function Sender({ identity, isOpen }: { identity: Identity; isOpen: boolean }) {
  const { name, sender_id, standing, user_id } = identity;
  const isLinked = standing === 'linked';
  const person = useName(isLinked && user_id ? user_id : undefined);
  const canChange = useCanWrite() && (isLinked || !isOpen);
  const erasable = useMe().role === 'admin' && !isLinked ? user_id : null;
  const [asking, setAsking] = useState<'admit' | 'remove' | 'erase'>();
  const close = () => setAsking(undefined);

  return (
    <RecordRow
      picture={<Emblem>{[...name][0]}</Emblem>}
      name={name}
      badges={<Badge tone={STANDINGS[standing].tone}>{STANDINGS[standing].name}</Badge>}
      detail={isLinked ? `${sender_id} · acts as ${person}` : sender_id}
    >
      {canChange && (
        <Button small onClick={() => setAsking(standing === 'stranger' ? 'admit' : 'remove')}>
          {standing === 'stranger' ? 'Let in as a guest' : 'Remove'}
        </Button>
      )}
      {erasable && (
        <Button small onClick={() => setAsking('erase')}>
          Erase
        </Button>
      )}
      {asking === 'erase' && erasable && (
        <FormDialog
          danger
          title={`Erase “${name}”?`}
          submitLabel="Erase"
          onSubmit={() => erase(erasable)}
          onClose={close}
        >
          <p className="soft">
            Their chats and files, and their turns in groups, are deleted from Covey for good. What
            is on the chat platform stays there.
          </p>
        </FormDialog>
      )}
      {asking === 'admit' && (
        <FormDialog
          title={`Let “${name}” in?`}
          submitLabel="Let in"
          onSubmit={() => setAllowed(identity, true)}
          onClose={close}
        >
          <p className="soft">
            Anyone can choose that name; their id is {sender_id}. A guest can chat with the agent
            and approve its tool calls, in a folder of their own and with nobody’s secrets. What
            they wrote before now is not answered.
          </p>
        </FormDialog>
      )}
      {asking === 'remove' && (
        <FormDialog
          danger
          title={`Remove “${name}”?`}
          submitLabel="Remove"
          onSubmit={() => remove(identity)}
          onClose={close}
        >
          <p className="soft">
            {isLinked
              ? `They stop acting as ${person} here, until they link again with a new code.`
              : 'The agent stops answering them. Their chats are kept, in case you let them in again.'}
          </p>
        </FormDialog>
      )}
    </RecordRow>
  );
}
