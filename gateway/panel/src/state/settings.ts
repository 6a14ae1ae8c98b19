/** Small values in localStorage, which is written synchronously and so survives the page being destroyed at once. */

export function readSetting<T>(name: string): T | undefined {
  try {
    return JSON.parse(localStorage.getItem(`turnlog.${name}`) ?? "") as T;
  } catch {
    return undefined;
  }
}

/** Stores a value, or removes it if undefined. Returns false when the browser has no room for it. */
export function writeSetting(name: string, value: unknown) {
  try {
    if (value === undefined) localStorage.removeItem(`turnlog.${name}`);
    else localStorage.setItem(`turnlog.${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
