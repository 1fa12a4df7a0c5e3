import './chat.css';
import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { useLocation, useSearchParams } from 'wouter';
import { useCanWrite, useMe } from '../account/me';
import { usableAgentsQuery } from '../agents/queries';
import { cache } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import { hasStatus, isTransient } from '../api/error';
import type { Agent, Input } from '../api/types';
import { useTitle } from '../lib/hooks';
import { ProjectMenu } from '../projects/ProjectMenu';
import { projectsQuery } from '../projects/queries';
import { Flock } from '../ui/Bird';
import { LinkButton } from '../ui/Button';
import { Loaded, Loading } from '../ui/Loaded';
import { Empty } from '../ui/Page';
import { AgentMenu } from './AgentMenu';
import { Composer } from './composer/Composer';
import { draftOf } from './composer/draft';
import { ModeMenu, modeNamed } from './ModeMenu';
import { chatQuery, chatsQuery, sendMessage } from './queries';

export function NewChat() {
  const agents = useQuery(usableAgentsQuery);
  const chats = useInfiniteQuery(chatsQuery);
  const [search] = useSearchParams();
  useTitle('New chat');

  if (!useCanWrite()) {
    return (
      <Empty
        as="h1"
        title="You are a viewer"
        intro="You can read the chats, agents and projects that are shared with you. To chat, ask an admin for a member’s account."
        action={<LinkButton href="/agents">See the agents</LinkButton>}
      />
    );
  }
  if (chats.isLoading) return <Loading />;

  const wanted = search.get('agent') ?? chats.data?.pages[0]?.items[0]?.agent_id;
  return (
    <Loaded query={agents}>
      {(all) => {
        const agent = all.find(({ id }) => id === wanted) ?? all[0];
        if (agent) return <Welcome agent={agent} />;
        return (
          <Empty
            as="h1"
            title="No agents to talk to yet"
            intro="Pick a starter agent and its model. It takes about a minute."
            action={
              <LinkButton tone="primary" href="/setup">
                Get set up
              </LinkButton>
            }
          />
        );
      }}
    </Loaded>
  );
}

function Welcome({ agent }: { agent: Agent }) {
  const me = useMe();
  const [, navigate] = useLocation();
  const draft = draftOf(me.id, 'new');
  const [search, setSearch] = useSearchParams();
  const projects = useQuery(projectsQuery).data;
  const wanted = search.get('project') || undefined;
  const project = projects?.find(({ id }) => id === wanted);
  const mode = modeNamed(search.get('mode'));
  const place = { agent_id: agent.id, project_id: projects ? project?.id : wanted, mode };
  const pick = (name: 'agent' | 'project' | 'mode') => (id: string) =>
    setSearch({ ...Object.fromEntries(search), [name]: id }, { replace: true });

  /** The chat is made on the first try and kept in the draft, so that a resend goes to it too. */
  async function send(message: Input<'messages_send'>) {
    const kept = draft.get().chat;
    let chat = kept;
    if (chat?.agent_id !== agent.id || chat.project_id !== place.project_id || chat.mode !== mode) {
      const created = await unwrap(api.POST('/api/chats', { body: place }));
      cache.setQueryData(chatQuery(created.id).queryKey, created);
      chat = { id: created.id, ...place };
      draft.keepChat(chat);
    }
    try {
      await sendMessage(chat.id, message);
    } catch (error) {
      // After any other failure the chat may hold a message whose answer was lost.
      const isEmpty = chat !== kept && (!isTransient(error) || hasStatus(error, 429));
      if (isEmpty || hasStatus(error, 404)) draft.keepChat(undefined);
      if (isEmpty) await api.DELETE('/api/chats/{id}', byId(chat.id));
      throw error;
    }
  }

  function open() {
    const id = draft.get().chat?.id;
    if (!id) return;
    draft.moveTo(draftOf(me.id, id));
    navigate(`/chats/${id}`);
  }

  return (
    <div className="welcome">
      <div className="welcome-text">
        <Flock />
        <h1>What shall we work on?</h1>
        <div className="row wrap">
          <AgentMenu agent={agent} align="center" onPick={pick('agent')} />
          {!!projects?.length && (
            <ProjectMenu projects={projects} project={project} onPick={pick('project')} />
          )}
        </div>
        <p className="soft">{agent.description}</p>
      </div>
      <Composer
        draft={draft}
        place={{ project_id: place.project_id }}
        agentName={agent.name}
        send={send}
        onSent={open}
      >
        <ModeMenu mode={mode} onPick={pick('mode')} />
      </Composer>
    </div>
  );
}
