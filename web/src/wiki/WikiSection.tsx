import './wiki.css';
import { useQuery } from '@tanstack/react-query';
import { Loaded } from '../ui/Loaded';
import { Editor } from './Editor';
import { Graph } from './Graph';
import { History } from './History';
import { Pages } from './Pages';
import { PageView } from './PageView';
import { pageQuery } from './queries';

export default function WikiSection({ params }: { params: { id?: string; view?: string } }) {
  const { id, view } = params;
  if (!id) return <Pages />;
  if (id === 'graph') return <Graph />;
  if (id === 'new') return <Editor />;
  return <OnePage key={id} id={id} view={view} />;
}

function OnePage({ id, view }: { id: string; view?: string }) {
  return (
    <Loaded query={useQuery(pageQuery(id))}>
      {(page) => {
        if (view === 'edit' && page.may_edit) return <Editor page={page} />;
        return view === 'history' ? <History page={page} /> : <PageView page={page} />;
      }}
    </Loaded>
  );
}
