import { useQuery } from '@tanstack/react-query';
import { Check, ChevronDown, Cloud, GitBranch, Plus } from 'lucide-react';
import { useState } from 'react';
import { api, byId } from '../../api/client';
import type { GitStatus } from '../../api/types';
import { Button } from '../../ui/Button';
import { FormDialog } from '../../ui/Dialog';
import { TextField } from '../../ui/Field';
import { Loaded } from '../../ui/Loaded';
import { Menu, MenuItem } from '../../ui/Menu';
import type { Place } from '../frame/tabs';
import { branchesQuery, change, useChange } from './queries';

const switchTo = (id: string, branch: string, create = false) =>
  api.POST('/api/projects/{id}/git/switch', { ...byId(id), body: { branch, create } });

export function Branches({ folderId: id, canWrite, status }: Place & { status: GitStatus }) {
  const [naming, setNaming] = useState(false);
  const switching = useChange(id, (branch: string) => switchTo(id, branch));
  const name = <span className="truncate">{status.branch ?? status.commit?.slice(0, 7)}</span>;
  if (!canWrite)
    return (
      <span className="git-branch row">
        <GitBranch />
        {name}
      </span>
    );

  return (
    <>
      <Menu
        trigger={
          <Button
            small
            className="git-branch"
            title="Branch"
            icon={GitBranch}
            busy={switching.isPending}
          >
            {name}
            <ChevronDown />
          </Button>
        }
      >
        <MenuItem onSelect={() => setNaming(true)}>
          <Plus />
          New branch
        </MenuItem>
        <BranchItems id={id} onSelect={switching.mutate} />
      </Menu>
      {naming && <NewBranch id={id} onClose={() => setNaming(false)} />}
    </>
  );
}

function BranchItems({ id, onSelect }: { id: string; onSelect: (branch: string) => void }) {
  return (
    <Loaded query={useQuery(branchesQuery(id))}>
      {({ items, note }) => (
        <>
          {note && <p className="menu-item soft">{note}</p>}
          {items.map(({ name, current, remote_only }) => (
            <MenuItem key={name} onSelect={() => onSelect(name)}>
              {remote_only ? <Cloud aria-label="On the remote" /> : <GitBranch />}
              <span className="truncate grow">{name}</span>
              {current && <Check aria-label="Checked out" />}
            </MenuItem>
          ))}
        </>
      )}
    </Loaded>
  );
}

function NewBranch({ id, onClose }: { id: string; onClose: () => void }) {
  const [name, setName] = useState('');
  return (
    <FormDialog
      title="New branch"
      submitLabel="Create"
      onSubmit={() => change(id, switchTo(id, name.trim(), true))}
      onClose={onClose}
    >
      <TextField
        label="Name"
        hint="Everyone in this project, and their agents, will be on it."
        placeholder="fix/login-page"
        required
        autoComplete="off"
        value={name}
        onValue={setName}
      />
    </FormDialog>
  );
}
