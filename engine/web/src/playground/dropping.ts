// Files and folders that the visitor drops onto the page.

import { type Bytes, isPlainPath, MOST_BYTES } from "./files";

async function filesIn(entry: FileSystemEntry): Promise<[string, File][]> {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    return [
      [
        entry.fullPath.slice(1),
        await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject)),
      ],
    ];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: [string, File][] = [];
  // A folder is read in batches, until one is empty.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return found;
    for (const inner of batch) found.push(...(await filesIn(inner)));
  }
}

/** Each with its path within what was dropped. */
export async function dropped(transfer: DataTransfer): Promise<[string, File][]> {
  const items = Array.from(transfer.items, (item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const lists = items.map(({ entry, file }) =>
    entry ? filesIn(entry) : file ? [[file.name, file] as [string, File]] : [],
  );
  return (await Promise.all(lists)).flat();
}

export async function read(files: [string, File][]): Promise<[string, Bytes][]> {
  if (files.reduce((sum, [, file]) => sum + file.size, 0) > MOST_BYTES)
    throw new Error(`at most ${MOST_BYTES >> 20} MB can be added at once`);
  const odd = files.find(([path]) => !isPlainPath(path));
  if (odd) throw new Error(`${JSON.stringify(odd[0])} is no name for a project's file`);
  return Promise.all(
    files.map(async ([path, file]) => [path, new Uint8Array(await file.arrayBuffer())] as [string, Bytes]),
  );
}
