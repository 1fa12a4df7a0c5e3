import { useSyncExternalStore } from 'react';

/** A value that lives outside React and that components can watch. */
export class Store<Value> {
  private readonly watchers = new Set<() => void>();

  constructor(private value: Value) {}

  readonly get = () => this.value;

  readonly watch = (watcher: () => void) => {
    this.watchers.add(watcher);
    return () => void this.watchers.delete(watcher);
  };

  set(value: Value): void {
    this.value = value;
    this.watchers.forEach((watcher) => watcher());
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  return useSyncExternalStore(store.watch, store.get);
}
