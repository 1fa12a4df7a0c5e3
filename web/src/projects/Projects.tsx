import { useQuery } from '@tanstack/react-query';
import { Folder, Plus } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Project } from '../api/types';
import { BackendField } from '../backends/BackendField';
import { formatDay } from '../lib/format';
import { AccessBadge } from '../sharing/AccessBadge';
import { ShareButton } from '../sharing/ShareButton';
import { Button, LinkButton } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { FormDialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { Empty, Page } from '../ui/Page';
import { OpenButton, RecordRow } from '../ui/Record';
import { projectsQuery } from './queries';

export default function Projects() {
  const projects = useQuery(projectsQuery);
  const [open, setOpen] = useState<{ project?: Project }>();
  const add = useCanWrite() && (
    <Button tone="primary" icon={Plus} onClick={() => setOpen({})}>
      New project
    </Button>
  );
  return (
    <Page
      title="Projects"
      intro="Each is a folder of files that agents work in."
      action={!!projects.data?.length && add}
    >
      <Loaded query={projects}>
        {(all) =>
          all.length === 0 ? (
            <Empty
              title="No projects yet"
              intro="Your chats work in a folder of your own. A project keeps one job’s files apart, and can be shared."
              action={add}
            />
          ) : (
            <ul className="records">
              {all.map((project) => (
                <ProjectRow
                  key={project.id}
                  project={project}
                  onEdit={() => setOpen({ project })}
                />
              ))}
            </ul>
          )
        }
      </Loaded>
      {open && <ProjectDialog {...open} onClose={() => setOpen(undefined)} />}
    </Page>
  );
}

function ProjectRow({ project, onEdit }: { project: Project; onEdit: () => void }) {
  const canWrite = useCanWrite();
  const canEdit = canWrite && project.access === 'owner';

  async function remove() {
    await unwrap(api.DELETE('/api/projects/{id}', byId(project.id)));
    await Promise.all([refresh('projects'), refresh('chat')]);
  }

  return (
    <RecordRow
      icon={Folder}
      name={project.name}
      badges={<AccessBadge {...project} />}
      detail={`Created ${formatDay(project.created_at)}${project.backend ? ` · On ${project.backend}` : ''}`}
    >
      <OpenButton href={`/projects/${project.id}`} name={project.name} />
      {canWrite && (
        <LinkButton small href={`/?project=${project.id}`}>
          Chat
        </LinkButton>
      )}
      {canEdit && (
        <Button small onClick={onEdit}>
          Edit
        </Button>
      )}
      <ShareButton small subject={{ kind: 'project', ...project }} />
      {canEdit && (
        <DeleteButton name={project.name} onDelete={remove}>
          All its files, documents, wiki pages, tasks and swarms are removed for good, and agents at
          work in it are stopped. Its chats stay.
        </DeleteButton>
      )}
    </RecordRow>
  );
}

function ProjectDialog({ project, onClose }: { project?: Project; onClose: () => void }) {
  const [name, setName] = useState(project?.name ?? '');
  const [backendId, setBackendId] = useState('');

  async function save() {
    await unwrap(
      project
        ? api.PATCH('/api/projects/{id}', { ...byId(project.id), body: { name } })
        : api.POST('/api/projects', { body: { name, backend_id: backendId || undefined } }),
    );
    await refresh('projects');
  }

  return (
    <FormDialog
      title={project ? 'Edit project' : 'New project'}
      submitLabel="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <TextField label="Name" required value={name} onValue={setName} />
      {!project && <BackendField value={backendId} onValue={setBackendId} />}
    </FormDialog>
  );
}
