import './swarms.css';
import { Route, Switch } from 'wouter';
import { useCanWrite } from '../account/me';
import { NewSwarm } from './NewSwarm';
import { SwarmPage } from './SwarmPage';
import { Swarms } from './Swarms';

/** Everything under /swarms. */
export default function SwarmsSection() {
  const canWrite = useCanWrite();
  return (
    <Switch>
      <Route path="/swarms/new" component={canWrite ? NewSwarm : Swarms} />
      <Route path="/swarms/:id">{({ id }) => <SwarmPage key={id} id={id} />}</Route>
      <Route component={Swarms} />
    </Switch>
  );
}
