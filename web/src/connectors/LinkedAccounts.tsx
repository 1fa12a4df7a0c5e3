import { useMutation, useQuery } from '@tanstack/react-query';
import { MessagesSquare, Plus } from 'lucide-react';
import { useCanWrite } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, listAll, unwrap } from '../api/client';
import type { Identity } from '../api/types';
import { Button, LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { toastError } from '../ui/Notice';
import { Section } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { usePlatformLabel } from './queries';

export function LinkedAccounts() {
  const identities = useQuery({
    queryKey: ['identities'],
    queryFn: () => listAll((page) => api.GET('/api/identities', page)),
  });
  const canWrite = useCanWrite();
  if (!canWrite && !identities.data?.length) return null;
  return (
    <Section
      title="Chat accounts"
      intro="Who acts as you when they write to a bot on a chat platform."
      action={
        canWrite && (
          <LinkButton icon={Plus} href="/pair">
            Enter a code
          </LinkButton>
        )
      }
    >
      <Loaded query={identities}>
        {(all) =>
          all.length > 0 && (
            <ul className="records">
              {all.map((identity) => (
                <LinkedAccount key={identity.id} identity={identity} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

function LinkedAccount({ identity }: { identity: Identity }) {
  const { id, name, kind, sender_id, connector_name } = identity;
  const platform = usePlatformLabel(kind);
  const unlink = useMutation({
    mutationFn: async () => {
      await unwrap(api.DELETE('/api/identities/{id}', byId(id)));
      await refresh('identities');
    },
    onError: toastError,
  });
  return (
    <RecordRow
      icon={MessagesSquare}
      name={name}
      detail={[...new Set([platform, connector_name, sender_id])].join(' · ')}
    >
      <Button small busy={unlink.isPending} onClick={() => unlink.mutate()}>
        Unlink
      </Button>
    </RecordRow>
  );
}
