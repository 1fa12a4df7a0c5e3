import './workflows.css';
import { Route, Switch } from 'wouter';
import { useCanWrite } from '../account/me';
import { EditWorkflow, NewWorkflow } from './Editor';
import { RunPage } from './RunPage';
import { WorkflowPage } from './WorkflowPage';
import { Workflows } from './Workflows';

/** Everything under /workflows. */
export default function WorkflowsSection() {
  const canWrite = useCanWrite();
  return (
    <Switch>
      <Route path="/workflows/new" component={canWrite ? NewWorkflow : Workflows} />
      <Route path="/workflows/runs/:id">{({ id }) => <RunPage key={id} id={id} />}</Route>
      <Route path="/workflows/:id">{({ id }) => <WorkflowPage key={id} id={id} />}</Route>
      {canWrite && (
        <Route path="/workflows/:id/edit">{({ id }) => <EditWorkflow key={id} id={id} />}</Route>
      )}
      <Route component={Workflows} />
    </Switch>
  );
}
