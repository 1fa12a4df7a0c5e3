// Every page inside the app's frame. Only the chat is part of the first download.

import type { ComponentType } from 'react';
import { Redirect } from 'wouter';
import type { User } from '../api/types';
import { ChatPage } from '../chat/ChatPage';
import { NewChat } from '../chat/NewChat';
import { lazyPage } from '../lib/lazy';

/** It is given the id in its address, which is empty if there is none. */
type View = ComponentType<{ id: string }>;

interface Destination {
  View: View;
  /** Who may open it, if not everyone. */
  roles?: User['role'][];
}

type Load = () => Promise<{ default: View }>;

const forAll = (load: Load): Destination => ({ View: lazyPage(load) });
const forMembers = (load: Load): Destination => ({ ...forAll(load), roles: ['admin', 'member'] });
const forAdmins = (load: Load): Destination => ({ ...forAll(load), roles: ['admin'] });

/** The first that fits an address is taken. */
export const ROUTES: Record<string, Destination> = {
  '/': { View: NewChat },
  '/chats/:id': { View: ChatPage },
  '/inbox': forAll(() => import('../inbox/Inbox')),
  '/rooms': forAll(() => import('../rooms/Rooms')),
  '/rooms/:id': forAll(() => import('../rooms/RoomPage')),

  '/agents': forAll(() => import('../agents/Agents')),
  '/agents/new': forMembers(() => import('../agents/AgentPage')),
  '/agents/:id': forAll(() => import('../agents/AgentPage')),
  '/agents/:id/versions': forMembers(() => import('../agents/versions/Versions')),

  '/missions': forAll(() => import('../missions/Missions')),
  '/missions/new': forMembers(() => import('../missions/NewMission')),
  '/missions/:id': forAll(() => import('../missions/MissionPage')),
  '/missions/:id/edit': forMembers(() => import('../missions/EditMission')),
  '/schedules': forAll(() => import('../schedules/Schedules')),
  '/schedules/new': forMembers(() => import('../schedules/ScheduleEditor')),
  '/schedules/:id': forAll(() => import('../schedules/SchedulePage')),
  '/schedules/:id/edit': forMembers(() => import('../schedules/ScheduleEditor')),

  '/tasks': forAll(() => import('../tasks/Tasks')),
  '/tasks/:id': forAll(() => import('../tasks/TaskPage')),
  '/workflows': forAll(() => import('../workflows/Workflows')),
  '/workflows/new': forMembers(() => import('../workflows/Editor')),
  '/workflows/runs/:id': forAll(() => import('../workflows/RunPage')),
  '/workflows/:id': forAll(() => import('../workflows/WorkflowPage')),
  '/workflows/:id/edit': forMembers(() => import('../workflows/Editor')),
  '/swarms': forAll(() => import('../swarms/Swarms')),
  '/swarms/new': forMembers(() => import('../swarms/NewSwarm')),
  '/swarms/:id': forAll(() => import('../swarms/SwarmPage')),
  '/org-chart': forAll(() => import('../workers/OrgChart')),

  '/memory': forAll(() => import('../memory/Memories')),
  '/documents': forAll(() => import('../knowledge/Documents')),
  '/documents/:id': forAll(() => import('../knowledge/DocumentPage')),
  '/wiki': forAll(() => import('../wiki/Pages')),
  '/wiki/new': forMembers(() => import('../wiki/Editor')),
  '/wiki/graph': forAll(() => import('../wiki/Graph')),
  '/wiki/:id': forAll(() => import('../wiki/PageView')),
  '/wiki/:id/edit': forMembers(() => import('../wiki/Editor')),
  '/wiki/:id/history': forAll(() => import('../wiki/History')),

  '/projects': forAll(() => import('../projects/Projects')),
  '/projects/:id': forAll(() => import('../workspace/frame/ProjectPage')),

  '/skills': forAll(() => import('../skills/Skills')),
  '/skills/new': forMembers(() => import('../skills/SkillPage')),
  '/skills/:id': forAll(() => import('../skills/SkillPage')),
  '/mcp-servers': forAll(() => import('../mcp/Servers')),
  '/mcp-servers/:id': forAll(() => import('../mcp/ServerPage')),
  '/mcp-login': forMembers(() => import('../mcp/Connected')),
  '/extensions': forAll(() => import('../extensions/Extensions')),

  '/providers': forAll(() => import('../providers/Providers')),
  '/providers/new': forMembers(() => import('../providers/NewProvider')),
  '/providers/:id': forMembers(() => import('../providers/ProviderPage')),
  '/providers/:id/models': forMembers(() => import('../providers/LocalModels')),

  '/connectors': forAll(() => import('../connectors/Connectors')),
  '/connectors/webhooks': forAll(() => import('../webhooks/Webhooks')),
  '/connectors/webhooks/in/:id': forAll(() => import('../webhooks/WebhookPage')),
  '/connectors/webhooks/out/:id': forAll(() => import('../webhooks/SubscriptionPage')),
  '/connectors/:id': forAll(() => import('../connectors/ConnectorPage')),
  '/pair': forMembers(() => import('../connectors/Pair')),

  '/usage': forAll(() => import('../usage/Usage')),
  '/budgets': forAll(() => import('../usage/Budgets')),
  '/settings': forAll(() => import('../settings/Settings')),
  '/settings/activity': forAll(() => import('../audit/OwnActivity')),
  '/login': forAll(() => import('../sso/SsoOutcome')),

  '/team': { View: () => <Redirect to="/team/people" replace /> },
  '/team/people': forAdmins(() => import('../admin/People')),
  '/team/audit': forAdmins(() => import('../audit/AuditLog')),
  '/team/sso': forAdmins(() => import('../sso/SsoSettings')),
  '/team/retention': forAdmins(() => import('../admin/Retention')),
  '/team/backends': forAdmins(() => import('../backends/Backends')),
  '/team/backups': forAdmins(() => import('../backups/Backups')),
  '/team/health': forAdmins(() => import('../health/Health')),
};
