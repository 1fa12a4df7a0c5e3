// What an admin can do to a person with no more than a confirmation.
import {
  Eraser,
  type LucideIcon,
  ShieldOff,
  Trash2,
  Unlink,
  UserRoundCheck,
  UserRoundX,
} from 'lucide-react';
import { api, byId, unwrap } from '../api/client';
import type { User } from '../api/types';

export interface Measure {
  label: string;
  Icon: LucideIcon;
  appliesTo: (user: User) => boolean;
  effect: string;
  done: string;
  harmless?: boolean;
  take: (id: string) => Promise<unknown>;
}

const setActive = (active: boolean) => (id: string) =>
  unwrap(api.PATCH('/api/users/{id}', { ...byId(id), body: { active } }));

export const MEASURES: Measure[] = [
  {
    label: 'Remove second factor',
    Icon: ShieldOff,
    appliesTo: (user) => user.has_totp,
    effect:
      'Their password alone will log them in, so be sure that it is they who asked. They are notified.',
    done: 'Second factor removed.',
    take: (id) => unwrap(api.DELETE('/api/users/{id}/totp', byId(id))),
  },
  {
    label: 'Unlink single sign-on',
    Icon: Unlink,
    appliesTo: (user) => user.has_sso,
    effect:
      'Covey forgets which work account is theirs. The next one to log in with their email address is linked instead.',
    done: 'Unlinked.',
    take: (id) => unwrap(api.DELETE('/api/users/{id}/sso', byId(id))),
  },
  {
    label: 'Withdraw invitation',
    Icon: Trash2,
    appliesTo: (user) => user.status === 'invited',
    effect: 'Their link stops working, and they leave this list.',
    done: 'Invitation withdrawn.',
    take: (id) => unwrap(api.DELETE('/api/users/{id}', byId(id))),
  },
  {
    label: 'Deactivate',
    Icon: UserRoundX,
    appliesTo: (user) => user.status === 'active',
    effect:
      'Their logins, API tokens, links and runs end at once. Their records stay, and you can restore them later.',
    done: 'Deactivated.',
    take: setActive(false),
  },
  {
    label: 'Restore',
    Icon: UserRoundCheck,
    appliesTo: (user) => user.status === 'deactivated',
    effect: 'They can log in as before. Their old API tokens stay revoked.',
    done: 'Restored.',
    harmless: true,
    take: setActive(true),
  },
  {
    label: 'Erase for good',
    Icon: Eraser,
    appliesTo: (user) => user.status === 'deactivated',
    effect:
      'This deletes their messages, their agents and all that is private to them, and cannot ' +
      'be undone. Projects, rooms, chats and workflows that they use with colleagues pass to ' +
      'one of those, with all the files in them. Their spending and audit entries stay, ' +
      'under “Erased person”.',
    done: 'Erased.',
    take: (id) => unwrap(api.POST('/api/users/{id}/erase', byId(id))),
  },
];
