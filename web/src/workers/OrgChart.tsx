import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { agentsQuery } from '../agents/queries';
import { itemsOf } from '../api/client';
import type { Agent } from '../api/types';
import { Diagram, type DiagramEdge, type DiagramNode } from '../diagram/Diagram';
import { LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Empty, Page, Section } from '../ui/Page';
import { STATUSES } from '../ui/Status';
import { openWorkersQuery, recentWorkersQuery, type Worker } from './queries';
import { WorkerList } from './WorkerList';

/** As many as fit across the page. A wider chart is turned on its side. */
const MOST_ABREAST = 4;

function nodeOf({ id, name }: Agent, open: Worker[]): DiagramNode {
  const jobs = open.filter(({ agent_id }) => agent_id === id);
  const running = jobs.filter(({ status }) => status === 'running').length;
  const queued = jobs.length - running;
  const node = { id, label: name, href: `/agents/${id}` };
  if (jobs.some(({ waiting_for }) => waiting_for === 'approval'))
    return { ...node, status: STATUSES.waiting.name, tone: 'warm' };
  if (jobs.length > 0) {
    const counts = [running && `${running} running`, queued && `${queued} queued`];
    return { ...node, status: counts.filter(Boolean).join(', '), tone: 'busy' };
  }
  const sent = open.filter(({ sender_id }) => sender_id === id).length;
  return sent > 0 ? { ...node, status: `Has sent ${sent}`, tone: 'good' } : node;
}

/** The reporting lines, and a loop for an agent that has sent itself. */
function edgesOf({ id, reports_to }: Agent, open: Worker[]): DiagramEdge[] {
  const senders = open.filter(({ agent_id }) => agent_id === id).map(({ sender_id }) => sender_id);
  const lines = reports_to
    ? [{ from: reports_to, to: id, active: senders.includes(reports_to) }]
    : [];
  return senders.includes(id) ? [...lines, { from: id, to: id, active: true }] : lines;
}

function Chart({ agents }: { agents: Agent[] }) {
  const open = useQuery(openWorkersQuery).data ?? [];
  if (agents.length === 0) {
    return (
      <Empty
        title="No agents yet"
        intro="Make two, and have one report to the other."
        action={<LinkButton href="/agents">Agents</LinkButton>}
      />
    );
  }
  const leads = new Set(agents.map(({ reports_to }) => reports_to));
  const leaves = agents.filter(({ id }) => !leads.has(id));
  return (
    <Diagram
      label="Org chart"
      relation="May send"
      direction={leaves.length > MOST_ABREAST ? 'right' : 'down'}
      nodes={agents.map((agent) => nodeOf(agent, open))}
      edges={agents.flatMap((agent) => edgesOf(agent, open))}
    />
  );
}

export default function OrgChart() {
  const recent = useInfiniteQuery(recentWorkersQuery);
  const workers = itemsOf(recent.data);
  return (
    <Page
      title="Org chart"
      intro="An agent may send itself as a worker, and those that report to it. Open one to choose whom it reports to."
    >
      <Loaded query={useQuery(agentsQuery)}>{(agents) => <Chart agents={agents} />}</Loaded>
      {recent.data && (
        <Section
          title="Your workers"
          intro={
            workers.length === 0 &&
            'None yet. Ask an agent to send some, or choose Workers in a chat’s menu.'
          }
        >
          <WorkerList workers={workers} />
          <MoreButton query={recent}>Show earlier workers</MoreButton>
        </Section>
      )}
    </Page>
  );
}
