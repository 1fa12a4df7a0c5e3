// Values kept in this browser. Its storage may be full or turned off; the app works without it.

/** All tabs share `localStorage`; `sessionStorage` is one tab's, and outlasts its reloads. */
type Place = 'localStorage' | 'sessionStorage';

export function load<Value>(key: string, place: Place = 'localStorage'): Value | null {
  try {
    return JSON.parse(window[place].getItem(key) ?? 'null') as Value | null;
  } catch {
    return null;
  }
}

/** Saving null removes the key. */
export function save(key: string, value: unknown, place: Place = 'localStorage'): void {
  try {
    if (value === null) window[place].removeItem(key);
    else window[place].setItem(key, JSON.stringify(value));
  } catch (error) {
    console.warn(`Could not save ${key}`, error);
  }
}

export function forgetAll(prefix: string): void {
  for (const storage of [localStorage, sessionStorage]) {
    for (const key of Object.keys(storage)) {
      if (key.startsWith(prefix)) storage.removeItem(key);
    }
  }
}
