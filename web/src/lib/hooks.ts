import { useEffect, useRef, useState } from 'react';

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Covey`;
  }, [title]);
}

/** The value, once it has stayed the same for `ms`. */
export function useSettled<Value>(value: Value, ms: number): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

/** Starts a task unless the last is unfinished. A mutation's `isPending` says so a moment too late. */
export function useOneAtATime() {
  const running = useRef(false);
  return (task: () => Promise<unknown>) => {
    if (running.current) return;
    running.current = true;
    const finish = () => (running.current = false);
    task().then(finish, finish);
  };
}

/** The fields of `after` that are not as they were `before`. */
export function differences<Fields extends object>(before: Fields, after: Fields) {
  const differs = ([name, value]: [string, unknown]) =>
    JSON.stringify(value) !== JSON.stringify(before[name as keyof Fields]);
  return Object.fromEntries(Object.entries(after).filter(differs)) as Partial<Fields>;
}

/**
 * A form's values, with functions that change some, bind a field to one, and give those that were
 * edited. An update sends only the edited ones, so that it undoes no change made elsewhere.
 */
export function useFields<Values extends object>(initial: Values) {
  const [first] = useState(initial);
  const [values, setValues] = useState(initial);
  const change = (changes: Partial<Values>) => setValues((old) => ({ ...old, ...changes }));
  const bind = <Name extends keyof Values>(name: Name) => ({
    value: values[name],
    onValue: (value: Values[Name]) => setValues((old) => ({ ...old, [name]: value })),
  });
  const edited = () => differences(first, values);
  return { values, change, bind, edited };
}
