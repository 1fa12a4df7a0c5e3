import { useEffect, useState } from 'react';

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

/** A form's values, a function that changes some, and one that binds a text field to one. */
export function useFields<Values extends object>(initial: Values) {
  const [values, setValues] = useState(initial);
  const change = (changes: Partial<Values>) => setValues((old) => ({ ...old, ...changes }));
  const bind = <Name extends keyof Values>(name: Name) => ({
    value: values[name],
    onValue: (value: Values[Name]) => setValues((old) => ({ ...old, [name]: value })),
  });
  return { values, change, bind };
}
