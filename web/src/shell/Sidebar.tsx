import { useMutation } from '@tanstack/react-query';
import {
  Bird,
  BookOpen,
  ChartColumn,
  ChevronsUpDown,
  Folder,
  Hash,
  Inbox,
  LogOut,
  MessagesSquare,
  Plug,
  Search,
  Settings,
  SquareKanban,
  SquarePen,
  Target,
  Users,
  Wrench,
} from 'lucide-react';
import { useLocation } from 'wouter';
import { useCanWrite, useMe } from '../account/me';
import { api, unwrap } from '../api/client';
import { ChatList, SharedChatList } from '../chat/ChatList';
import { forgetDrafts } from '../chat/composer/draft';
import { MOST_COUNTED, useInboxCount } from '../inbox/queries';
import { Logo } from '../ui/Bird';
import { Menu, MenuItem } from '../ui/Menu';

import { toastError } from '../ui/Notice';
import { Badge } from '../ui/Page';
import { Emblem } from '../ui/Record';
import { NavLink } from './NavLink';

interface Props {
  onSearch: () => void;
  onNavigate?: () => void;
}

export function Sidebar({ onSearch, onNavigate }: Props) {
  const isAdmin = useMe().role === 'admin';
  const canWrite = useCanWrite();
  const waiting = useInboxCount();
  return (
    <nav className="sidebar" aria-label="Main">
      <Logo />
      <div className="sidebar-links">
        {canWrite && (
          <NavLink href="/" onClick={onNavigate}>
            <SquarePen />
            New chat
          </NavLink>
        )}
        <button className="nav-link" onClick={onSearch} aria-keyshortcuts="Control+K Meta+K">
          <Search />
          Search
          <kbd aria-hidden>{navigator.userAgent.includes('Mac') ? '⌘K' : 'Ctrl K'}</kbd>
        </button>
        <NavLink href="/inbox" onClick={onNavigate}>
          <Inbox />
          <span className="grow">Inbox</span>
          {waiting > 0 && (
            <Badge tone="warm">{waiting > MOST_COUNTED ? `${MOST_COUNTED}+` : waiting}</Badge>
          )}
        </NavLink>
        <NavLink href="/rooms" onClick={onNavigate}>
          <Hash />
          Rooms
        </NavLink>
        <NavLink href="/agents" onClick={onNavigate}>
          <Bird />
          Agents
        </NavLink>
        <NavLink href="/missions" onClick={onNavigate}>
          <Target />
          Missions and schedules
        </NavLink>
        <NavLink href="/tasks" onClick={onNavigate}>
          <SquareKanban />
          Work
        </NavLink>
        <NavLink href="/memory" onClick={onNavigate}>
          <BookOpen />
          Knowledge
        </NavLink>
        <NavLink href="/projects" onClick={onNavigate}>
          <Folder />
          Projects
        </NavLink>
        <NavLink href="/skills" onClick={onNavigate}>
          <Wrench />
          Toolbox
        </NavLink>
        <NavLink href="/providers" onClick={onNavigate}>
          <Plug />
          Providers
        </NavLink>
        {canWrite && (
          <NavLink href="/connectors" onClick={onNavigate}>
            <MessagesSquare />
            Connectors
          </NavLink>
        )}
        <NavLink href="/usage" onClick={onNavigate}>
          <ChartColumn />
          Usage
        </NavLink>
        <div className="sidebar-chats">
          <SharedChatList onNavigate={onNavigate} />
          <ChatList onNavigate={onNavigate} />
        </div>
      </div>
      <div className="sidebar-foot">
        {isAdmin && (
          <NavLink href="/team" onClick={onNavigate}>
            <Users />
            Team
          </NavLink>
        )}
        <AccountMenu onNavigate={onNavigate} />
      </div>
    </nav>
  );
}

function AccountMenu({ onNavigate }: Pick<Props, 'onNavigate'>) {
  const me = useMe();
  const [, navigate] = useLocation();
  const logout = useMutation({
    mutationFn: () => unwrap(api.POST('/api/logout')),
    onError: toastError,
    onSuccess: () => {
      // A fresh page leaves nothing of this person's behind.
      location.assign('/');
      forgetDrafts();
    },
  });
  const openSettings = () => {
    navigate('/settings');
    onNavigate?.();
  };

  return (
    <Menu
      trigger={
        <button className="nav-link">
          <span className="unseen">Account:</span>
          <Emblem>{[...me.name][0]}</Emblem>
          <span className="grow truncate">{me.name}</span>
          <ChevronsUpDown />
        </button>
      }
    >
      <MenuItem onSelect={openSettings}>
        <Settings />
        Settings
      </MenuItem>
      <MenuItem onSelect={() => logout.mutate()}>
        <LogOut />
        Log out
      </MenuItem>
    </Menu>
  );
}
