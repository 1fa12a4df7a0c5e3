import './shell.css';
import { Menu as MenuIcon, Search } from 'lucide-react';
import { useEffect, useState } from 'react';
import { useAdoptedZone } from '../account/me';
import { useAlerts } from '../alerts/choice';
import { useInboxCount } from '../inbox/queries';
import { SearchDialog } from '../search/SearchDialog';
import { Logo } from '../ui/Bird';
import { IconButton } from '../ui/Button';
import { Dialog } from '../ui/Dialog';
import { StopBanner } from '../usage/StopBanner';
import { watchHints } from './hints';
import { Pages } from './Pages';
import { Sidebar } from './Sidebar';

/** The frame around every page: a sidebar, which on a phone is a drawer. */
export function Shell() {
  const [open, setOpen] = useState<'drawer' | 'search' | null>(null);
  const needed = useInboxCount() > 0;
  const close = () => setOpen(null);
  const search = () => setOpen('search');

  useAdoptedZone();
  useAlerts();
  useEffect(() => watchHints(), []);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key !== 'k' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      setOpen('search');
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);

  return (
    <div className="shell">
      <a className="skip button primary" href="#main">
        Skip to content
      </a>
      <StopBanner />
      <Sidebar onSearch={search} />
      <header className="phone-bar">
        <IconButton label="Open menu" icon={MenuIcon} onClick={() => setOpen('drawer')}>
          {needed && <span className="waiting-dot" />}
        </IconButton>
        <Logo />
        <IconButton label="Search" icon={Search} onClick={search} />
      </header>
      <main id="main" tabIndex={-1}>
        <Pages />
      </main>
      {open === 'drawer' && (
        <Dialog kind="drawer" title="Menu" onClose={close}>
          <Sidebar onSearch={search} onNavigate={close} />
        </Dialog>
      )}
      {open === 'search' && <SearchDialog onClose={close} />}
    </div>
  );
}
