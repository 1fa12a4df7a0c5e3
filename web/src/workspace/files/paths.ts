// A path starts at the top of the folder, which is "".
export const join = (folder: string, name: string) => (folder ? `${folder}/${name}` : name);
export const nameOf = (path: string) => path.slice(path.lastIndexOf('/') + 1);
export const isWithin = (path: string, top: string) => `${path}/`.startsWith(`${top}/`);

/** The folders that hold it, outermost first. */
export const foldersAbove = (path: string) =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/** Where `path` is once `from` has become `to`. */
export const moved = (path: string, from: string, to: string) =>
  isWithin(path, from) ? to + path.slice(from.length) : path;
