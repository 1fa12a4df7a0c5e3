// Whether this browser shows notifications, which each person who uses it chooses for themselves.
import { useEffect } from 'react';
import { useMe } from '../account/me';
import { load, save } from '../lib/saved';
import { Store, useStore } from '../lib/store';

const KEY = 'alerts';
const choosers = new Store(load<string[]>(KEY) ?? []);
addEventListener('storage', ({ key }) => key === KEY && choosers.set(load<string[]>(KEY) ?? []));

export function chooseAlerts(userId: string, wanted: boolean): void {
  const others = choosers.get().filter((id) => id !== userId);
  choosers.set(wanted ? [...others, userId] : others);
  save(KEY, choosers.get());
}

export const useWantsAlerts = () => useStore(choosers).includes(useMe().id);

export function useAlerts(): void {
  const wanted = useWantsAlerts();
  useEffect(() => {
    if (!wanted) return;
    const stop = new AbortController();
    import('./watch').then(({ watchForAlerts }) => watchForAlerts(stop.signal)).catch(() => {});
    return () => stop.abort();
  }, [wanted]);
}
