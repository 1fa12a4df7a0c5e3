import { useQuery } from '@tanstack/react-query';
import { Plus, Workflow } from 'lucide-react';
import { useCanWrite } from '../account/me';
import { LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { Badge, Empty, Page } from '../ui/Page';
import { OpenButton, RecordRow } from '../ui/Record';
import { workflowsQuery } from './queries';
import { Runs } from './Runs';

export default function Workflows() {
  const query = useQuery(workflowsQuery);
  const add = useCanWrite() && (
    <LinkButton tone="primary" icon={Plus} href="/workflows/new">
      New workflow
    </LinkButton>
  );
  return (
    <Page
      title="Workflows"
      intro="Steps that you write once, and run from here, a chat, a schedule or a webhook."
      action={Boolean(query.data?.length) && add}
    >
      <Loaded query={query}>
        {(workflows) =>
          workflows.length === 0 ? (
            <Empty
              title="No workflows yet"
              intro="Have agents draft, review, branch and repeat in an order that you set, and ask you where it matters."
              action={add}
            />
          ) : (
            <ul className="records">
              {workflows.map(({ id, name, description, visibility }) => (
                <RecordRow
                  key={id}
                  icon={Workflow}
                  name={name}
                  badges={visibility === 'team' && <Badge>Team</Badge>}
                  detail={description}
                >
                  <OpenButton href={`/workflows/${id}`} name={name} />
                </RecordRow>
              ))}
            </ul>
          )
        }
      </Loaded>
      <Runs />
    </Page>
  );
}
