import { useQuery } from '@tanstack/react-query';
import { Redirect, useLocation } from 'wouter';
import { useMe } from '../account/me';
import { LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { Page } from '../ui/Page';
import { ProviderForm } from './ProviderForm';
import { presetsQuery, providersQuery } from './queries';

export default function ProviderPage({ id }: { id: string }) {
  const me = useMe();
  const [, navigate] = useLocation();
  const providers = useQuery(providersQuery);
  const presets = useQuery(presetsQuery);
  return (
    <Loaded query={providers}>
      {(all) => (
        <Loaded query={presets}>
          {(kinds) => {
            const provider = all.find((provider) => provider.id === id);
            const preset = kinds.find(({ kind }) => kind === provider?.kind);
            if (provider?.owner_id !== me.id || !preset)
              return <Redirect to="/providers" replace />;
            return (
              <Page
                title={provider.name}
                intro={preset.hint}
                back={{ href: '/providers', label: 'Providers' }}
              >
                <div className="card">
                  <ProviderForm
                    preset={preset}
                    provider={provider}
                    submitLabel="Save"
                    onSaved={() => navigate('/providers')}
                    cancel={<LinkButton href="/providers">Cancel</LinkButton>}
                  />
                </div>
              </Page>
            );
          }}
        </Loaded>
      )}
    </Loaded>
  );
}
