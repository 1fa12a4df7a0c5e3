import { Route, Switch } from 'wouter';
import { useCanWrite, useMe } from '../account/me';
import { ChatPage } from '../chat/ChatPage';
import { NewChat } from '../chat/NewChat';
import { lazyPage } from '../lib/lazy';
import { LinkButton } from '../ui/Button';
import { Empty } from '../ui/Page';

// Only the chat is part of the first download.
const Inbox = lazyPage(() => import('../inbox/Inbox'));
const Agents = lazyPage(() => import('../agents/Agents'));
const AgentPage = lazyPage(() => import('../agents/AgentPage'));
const Versions = lazyPage(() => import('../agents/versions/Versions'));
const Missions = lazyPage(() => import('../missions/MissionsSection'));
const Schedules = lazyPage(() => import('../schedules/SchedulesSection'));
const Swarms = lazyPage(() => import('../swarms/SwarmsSection'));
const Tasks = lazyPage(() => import('../tasks/TasksSection'));
const Workflows = lazyPage(() => import('../workflows/WorkflowsSection'));
const Rooms = lazyPage(() => import('../rooms/Rooms'));
const RoomPage = lazyPage(() => import('../rooms/RoomPage'));
const OrgChart = lazyPage(() => import('../workers/OrgChart'));
const Memories = lazyPage(() => import('../memory/Memories'));
const McpServers = lazyPage(() => import('../mcp/Servers'));
const McpServerPage = lazyPage(() => import('../mcp/ServerPage'));
const Projects = lazyPage(() => import('../projects/Projects'));
const ProjectPage = lazyPage(() => import('../workspace/frame/ProjectPage'));
const Documents = lazyPage(() => import('../knowledge/DocumentsSection'));
const Wiki = lazyPage(() => import('../wiki/WikiSection'));
const Skills = lazyPage(() => import('../skills/Skills'));
const SkillPage = lazyPage(() => import('../skills/SkillPage'));
const Providers = lazyPage(() => import('../providers/Providers'));
const NewProvider = lazyPage(() => import('../providers/NewProvider'));
const ProviderPage = lazyPage(() => import('../providers/ProviderPage'));
const LocalModels = lazyPage(() => import('../providers/LocalModels'));
const Extensions = lazyPage(() => import('../extensions/Extensions'));
const Connectors = lazyPage(() => import('../connectors/ConnectorsSection'));
const Pair = lazyPage(() => import('../connectors/Pair'));
const Connected = lazyPage(() => import('../mcp/Connected'));
const Usage = lazyPage(() => import('../usage/Usage'));
const Budgets = lazyPage(() => import('../usage/Budgets'));
const Settings = lazyPage(() => import('../settings/Settings'));
const AuditLog = lazyPage(() => import('../audit/AuditLog'));
const SsoOutcome = lazyPage(async () => ({
  default: (await import('../sso/SsoButton')).SsoOutcome,
}));
const Team = lazyPage(() => import('../admin/Team'));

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
