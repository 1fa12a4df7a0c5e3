import './skills.css';
import { useQuery } from '@tanstack/react-query';
import { Import, Plus, ScrollText } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { SkillSummary } from '../api/types';
import { Button, LinkButton } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { Loaded } from '../ui/Loaded';
import { Page } from '../ui/Page';
import { OpenButton, RecordRow } from '../ui/Record';
import { ImportDialog } from './ImportDialog';
import { skillsQuery } from './queries';
import { SkillBadges } from './SkillBadges';

const ORDER = ['draft', 'private', 'project', 'team', 'shipped'];
const rank = ({ status, scope }: SkillSummary) =>
  ORDER.indexOf(status === 'draft' ? status : scope);

export default function Skills() {
  const skills = useQuery(skillsQuery);
  const [importing, setImporting] = useState(false);
  const actions = useCanWrite() && (
    <div className="row wrap">
      <Button icon={Import} onClick={() => setImporting(true)}>
        Import
      </Button>
      <LinkButton tone="primary" icon={Plus} href="/skills/new">
        New skill
      </LinkButton>
    </div>
  );
  return (
    <Page
      title="Skills"
      intro="Know-how that agents load when a task calls for it, or when you type its /name in a chat."
      action={actions}
    >
      <Loaded query={skills}>
        {(all) => (
          <ul className="records">
            {[...all]
              .sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name))
              .map((skill) => (
                <SkillRow key={skill.id} skill={skill} />
              ))}
          </ul>
        )}
      </Loaded>
      {importing && <ImportDialog onClose={() => setImporting(false)} />}
    </Page>
  );
}

function SkillRow({ skill }: { skill: SkillSummary }) {
  async function remove() {
    await unwrap(api.DELETE('/api/skills/{id}', byId(skill.id)));
    await refresh('skills');
  }

  return (
    <RecordRow
      icon={ScrollText}
      name={`/${skill.name}`}
      badges={<SkillBadges skill={skill} />}
      detail={<span className="skill-about">{skill.description}</span>}
    >
      <OpenButton
        href={`/skills/${skill.id}`}
        name={skill.name}
        label={skill.status === 'draft' ? 'Review' : 'Open'}
      />
      {skill.editable && (
        <DeleteButton name={skill.name} onDelete={remove}>
          Its instructions and files are removed for good.
        </DeleteButton>
      )}
    </RecordRow>
  );
}
