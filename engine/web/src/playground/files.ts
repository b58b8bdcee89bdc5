// A project's files, and the archives and links that carry them.

import { unzipSync, zipSync } from "fflate";

export type Bytes = Uint8Array<ArrayBuffer>;
export type Files = Map<string, Bytes>;
/** A file with its new bytes, or with none if it is removed. */
export type Change = [path: string, bytes: Bytes | undefined];

export const MOST_BYTES = 256 << 20;
const MOST_FILES = 2000;
/** Chats and mail cut longer links. */
const LONGEST_LINK = 64_000;
const MOST_BYTES_IN_A_LINK = 4 << 20;
const LINK_MARK = "#game=";
const EDITABLE = /\.(kdl|xlml|wurm|yarn|wgsl|sp|md|txt|csv|tsv|po|json|tmx|tsx|mtl)$/i;

/** Whether it names a file within a project, on every system that the project may be unpacked on. */
export function isPlainPath(path: string): boolean {
  return path.length <= 200 && path.split("/").every((name) => /^[^.\\:*?"<>|\p{Cc}][^\\:*?"<>|\p{Cc}]*$/u.test(name));
}

/** Nothing for a file that would not come through an edit whole. */
export function textOf(path: string, bytes: Bytes): string | undefined {
  try {
    return EDITABLE.test(path) ? new TextDecoder("utf-8", { fatal: true }).decode(bytes) : undefined;
  } catch {
    return undefined;
  }
}

export function bytesOf(text: string): Bytes {
  return new TextEncoder().encode(text);
}

export function zip(files: Files): Bytes {
  return zipSync(Object.fromEntries(files), { level: 9, mtime: new Date(2000, 0) }) as Bytes;
}

/** Hidden files are left out, and so is the one folder that an archive may have all in. */
export function unzip(archive: Bytes, mostBytes = MOST_BYTES): Files {
  let [bytes, count] = [0, 0];
  const filter = ({ name, size, originalSize }: { name: string; size: number; originalSize: number }): boolean => {
    bytes += Math.max(size, originalSize);
    count += 1;
    if (bytes > mostBytes || count > MOST_FILES)
      throw new Error(`it holds more than ${mostBytes >> 20} MB or ${MOST_FILES} files`);
    if (name.endsWith("/") || /(^|\/)(\.[^./]|__MACOSX\/)/.test(name)) return false;
    if (!isPlainPath(name)) throw new Error(`${JSON.stringify(name.slice(0, 200))} is no name for a project's file`);
    return true;
  };
  const files = Object.entries(unzipSync(archive, { filter })) as [string, Bytes][];
  const folder = files[0]?.[0].match(/^[^/]+\//)?.[0] ?? "";
  const skipped = files.every(([path]) => path.startsWith(folder)) ? folder.length : 0;
  return new Map(files.map(([path, content]) => [path.slice(skipped), content]));
}

/** The part of a link from its `#` on. */
export function toLink(files: Files): string {
  const archive = zip(files);
  const size = [...files.values()].reduce((sum, bytes) => sum + bytes.length, 0);
  if ((archive.length * 4) / 3 > LONGEST_LINK || size > MOST_BYTES_IN_A_LINK) {
    throw new Error(
      `the game packs to ${Math.ceil(archive.length / 1000)} kB, and a link holds ${(LONGEST_LINK * 3) / 4000}; download it instead`,
    );
  }
  return (
    LINK_MARK +
    btoa(String.fromCharCode(...archive))
      .replaceAll("+", "-")
      .replaceAll("/", "_")
      .replaceAll("=", "")
  );
}

export function isLink(hash: string): boolean {
  return hash.startsWith(LINK_MARK);
}

export function fromLink(hash: string): Files {
  const text = hash.slice(LINK_MARK.length);
  if (text.length > LONGEST_LINK) throw new Error("it is longer than any that the playground makes");
  const letters = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  return unzip(
    Uint8Array.from(letters, (letter) => letter.charCodeAt(0)),
    MOST_BYTES_IN_A_LINK,
  );
}
