/** What the server takes as a folder: a line that lists its files, and then their bytes. */
function packFolder(picked: File[]) {
  const files = picked.filter((file) => !file.webkitRelativePath.includes('/.git/'));
  const list = files.map((file) => ({ path: file.webkitRelativePath, size: file.size }));
  return new Blob([JSON.stringify({ files: list }), '\n', ...files]);
}

/** The name and body with which to upload what a file input has picked. */
export function uploadOf(picked: File[]) {
  const [first] = picked;
  if (!first) throw new Error('Choose what to import.');
  const [folder] = first.webkitRelativePath.split('/');
  return folder ? { name: folder, body: packFolder(picked) } : { name: first.name, body: first };
}
