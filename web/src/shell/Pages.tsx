import { lazy } from 'react';
import { Route, Switch } from 'wouter';
import { useCanWrite, useMe } from '../account/me';
import { ChatPage } from '../chat/ChatPage';
import { NewChat } from '../chat/NewChat';
import { LinkButton } from '../ui/Button';
import { Empty } from '../ui/Page';

// Only the chat is part of the first download.
const Inbox = lazy(() => import('../inbox/Inbox'));
const Agents = lazy(() => import('../agents/Agents'));
const AgentPage = lazy(() => import('../agents/AgentPage'));
const Versions = lazy(() => import('../agents/versions/Versions'));
const Missions = lazy(() => import('../missions/MissionsSection'));
const Schedules = lazy(() => import('../schedules/SchedulesSection'));
const Swarms = lazy(() => import('../swarms/SwarmsSection'));
const Tasks = lazy(() => import('../tasks/TasksSection'));
const Workflows = lazy(() => import('../workflows/WorkflowsSection'));
const Rooms = lazy(() => import('../rooms/Rooms'));
const RoomPage = lazy(() => import('../rooms/RoomPage'));
const OrgChart = lazy(() => import('../workers/OrgChart'));
const Memories = lazy(() => import('../memory/Memories'));
const McpServers = lazy(() => import('../mcp/Servers'));
const McpServerPage = lazy(() => import('../mcp/ServerPage'));
const Projects = lazy(() => import('../projects/Projects'));
const ProjectPage = lazy(() => import('../workspace/frame/ProjectPage'));
const Documents = lazy(() => import('../knowledge/DocumentsSection'));
const Wiki = lazy(() => import('../wiki/WikiSection'));
const Skills = lazy(() => import('../skills/Skills'));
const SkillPage = lazy(() => import('../skills/SkillPage'));
const Providers = lazy(() => import('../providers/Providers'));
const NewProvider = lazy(() => import('../providers/NewProvider'));
const ProviderPage = lazy(() => import('../providers/ProviderPage'));
const LocalModels = lazy(() => import('../providers/LocalModels'));
const Extensions = lazy(() => import('../extensions/Extensions'));
const Connectors = lazy(() => import('../connectors/ConnectorsSection'));
const Pair = lazy(() => import('../connectors/Pair'));
const Connected = lazy(() => import('../mcp/Connected'));
const Usage = lazy(() => import('../usage/Usage'));
const Budgets = lazy(() => import('../usage/Budgets'));
const Settings = lazy(() => import('../settings/Settings'));
const AuditLog = lazy(() => import('../audit/AuditLog'));
const SsoOutcome = lazy(async () => ({ default: (await import('../sso/SsoButton')).SsoOutcome }));
const Team = lazy(() => import('../admin/Team'));

export function Pages() {
  const isAdmin = useMe().role === 'admin';
  const canWrite = useCanWrite();
  return (
    <Switch>
      <Route path="/" component={NewChat} />
      <Route path="/chats/:id">{({ id }) => <ChatPage key={id} id={id} />}</Route>
      <Route path="/inbox" component={Inbox} />
      <Route path="/rooms" component={Rooms} />
      <Route path="/rooms/:id">{({ id }) => <RoomPage key={id} id={id} />}</Route>
      <Route path="/agents" component={Agents} />
      <Route path="/agents/:id">{({ id }) => <AgentPage key={id} id={id} />}</Route>
      <Route path="/missions/:id?/:page?" component={Missions} />
      <Route path="/schedules/:id?/:page?" component={Schedules} />
      <Route path="/swarms/:id?" component={Swarms} />
      <Route path="/tasks/:id?" component={Tasks} />
      <Route path="/workflows/:id?/:page?" component={Workflows} />
      <Route path="/org-chart" component={OrgChart} />
      <Route path="/memory" component={Memories} />
      <Route path="/mcp-servers" component={McpServers} />
      <Route path="/mcp-servers/:id">{({ id }) => <McpServerPage key={id} id={id} />}</Route>
      <Route path="/projects" component={Projects} />
      <Route path="/projects/:id">{({ id }) => <ProjectPage key={id} id={id} />}</Route>
      <Route path="/documents/:id?" component={Documents} />
      <Route path="/wiki/:id?/:view?" component={Wiki} />
      <Route path="/skills" component={Skills} />
      <Route path="/skills/:id">{({ id }) => <SkillPage key={id} id={id} />}</Route>
      <Route path="/usage" component={Usage} />
      <Route path="/budgets" component={Budgets} />
      {canWrite && (
        <Route path="/agents/:id/versions">{({ id }) => <Versions key={id} id={id} />}</Route>
      )}
      <Route path="/providers" component={Providers} />
      {canWrite && <Route path="/providers/new" component={NewProvider} />}
      {canWrite && (
        <Route path="/providers/:id">{({ id }) => <ProviderPage key={id} id={id} />}</Route>
      )}
      {canWrite && (
        <Route path="/providers/:id/models">{({ id }) => <LocalModels key={id} id={id} />}</Route>
      )}
      <Route path="/extensions" component={Extensions} />
      <Route path="/connectors/*?" component={Connectors} />
      {canWrite && <Route path="/pair" component={Pair} />}
      {canWrite && <Route path="/mcp-login" component={Connected} />}
      <Route path="/settings" component={Settings} />
      <Route path="/settings/activity">
        <AuditLog own />
      </Route>
      {isAdmin && <Route path="/team/:tab?" component={Team} />}
      <Route path="/login" component={SsoOutcome} />
      <Route>
        <Empty
          as="h1"
          title="Nothing here"
          intro="The address may be mistyped, or meant for someone with another role."
          action={<LinkButton href="/">Go to the start</LinkButton>}
        />
      </Route>
    </Switch>
  );
}
