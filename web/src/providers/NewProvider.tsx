import { useLocation } from 'wouter';
import { Page } from '../ui/Page';
import { Connect } from './Connect';

export default function NewProvider() {
  const [, navigate] = useLocation();
  return (
    <Page title="Add a provider" back={{ href: '/providers', label: 'Providers' }}>
      <div className="card">
        <Connect
          withCodingAgents
          submitLabel="Add provider"
          onSaved={() => navigate('/providers')}
        />
      </div>
    </Page>
  );
}
