import { useState } from 'react';
import { useLocation } from 'wouter';
import { refresh } from '../api/cache';
import { WithAgents } from '../autonomy/WithAgents';
import { Choice } from '../ui/Choice';
import { Page } from '../ui/Page';
import { DeclarationForm } from './DeclarationForm';
import type { Swarm } from './queries';
import { SwarmForm } from './SwarmForm';

export default function NewSwarm() {
  const [declares, setDeclares] = useState(false);
  const [, navigate] = useLocation();

  async function show({ id }: Swarm) {
    navigate(`/swarms/${id}`);
    await refresh('swarms');
  }

  return (
    <Page title="New swarm" back={{ href: '/swarms', label: 'Swarms' }}>
      <WithAgents>
        {(agents) => (
          <>
            <div className="choices large" role="radiogroup" aria-label="How to make it">
              <Choice group="way" checked={!declares} onChange={() => setDeclares(false)}>
                Fill in a form
              </Choice>
              <Choice group="way" checked={declares} onChange={() => setDeclares(true)}>
                Write YAML or JSON
              </Choice>
            </div>
            {/* Both stay, so that a look at the other loses nothing that was typed. */}
            <div className="card" hidden={declares}>
              <SwarmForm agents={agents} onMade={show} />
            </div>
            <div className="card" hidden={!declares}>
              <DeclarationForm agents={agents} onMade={show} />
            </div>
          </>
        )}
      </WithAgents>
    </Page>
  );
}
