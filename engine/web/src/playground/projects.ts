// The visitor's work, in IndexedDB. Each file is stored by itself, so a keystroke writes only one.

import { createStore, promisifyRequest } from "idb-keyval";
import type { Bytes, Change, Files } from "./files";

/** `step` is the tutorial's step that it began as. */
export type Title = { id: string; name: string; step?: string; changed: number };

const store = createStore("lindwurm playground", "work");

function filesOf(id: string): IDBKeyRange {
  return IDBKeyRange.bound(["file", id], ["file", id, []]);
}

function newId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

export class Project {
  private writing: Promise<unknown> = Promise.resolve();
  private hasFailed = false;

  /** A sample or a link is stored only once it is edited, and always under an id of its own. */
  private constructor(
    readonly title: Title,
    readonly files: Files,
    public isStored: boolean,
  ) {}

  static fresh(name: string, files: Files, step?: string): Project {
    return new Project({ id: newId(), name, step, changed: Date.now() }, files, false);
  }

  /** The one that was edited last comes first. */
  static async titles(): Promise<Title[]> {
    const all = await store("readonly", (work) =>
      promisifyRequest<Title[]>(work.getAll(IDBKeyRange.bound(["title"], ["title", []]))),
    );
    return all.sort((a, b) => b.changed - a.changed);
  }

  static async load(title: Title): Promise<Project> {
    const read = (work: IDBObjectStore) =>
      Promise.all([
        promisifyRequest(work.getAllKeys(filesOf(title.id))),
        promisifyRequest<Bytes[]>(work.getAll(filesOf(title.id))),
      ]);
    const [paths, contents] = await store("readonly", read);
    return new Project(title, new Map(contents.map((bytes, at) => [(paths[at] as string[])[2] ?? "", bytes])), true);
  }

  /**
   * The files change at once, and are stored when the promise is kept. If another tab has changed the project
   * meanwhile, this one goes on as a copy, and the promise says so.
   */
  apply(changes: Change[]): Promise<"stored" | "copied"> {
    for (const [path, bytes] of changes) {
      if (bytes) this.files.set(path, bytes);
      else this.files.delete(path);
    }
    const written = this.writing.then(() => store("readwrite", (work) => this.write(work, changes)));
    this.writing = written.catch(() => {
      this.hasFailed = true;
    });
    return written;
  }

  private async write(work: IDBObjectStore, changes: Change[]): Promise<"stored" | "copied"> {
    const stored = await promisifyRequest<Title | undefined>(work.get(["title", this.title.id]));
    const isCopy = stored !== undefined && stored.changed !== this.title.changed;
    const id = isCopy ? newId() : this.title.id;
    const isWhole = !stored || isCopy || this.hasFailed;
    if (isWhole) work.delete(filesOf(id));
    for (const [path, bytes] of isWhole ? this.files : changes) {
      if (bytes) work.put(bytes, ["file", id, path]);
      else work.delete(["file", id, path]);
    }
    const title = { ...this.title, id, changed: Math.max(Date.now(), this.title.changed + 1) };
    work.put(title, ["title", id]);
    await promisifyRequest(work.transaction);
    Object.assign(this.title, title);
    this.isStored = true;
    this.hasFailed = false;
    return isCopy ? "copied" : "stored";
  }

  async delete(): Promise<void> {
    await this.writing;
    await store("readwrite", (work) => {
      work.delete(filesOf(this.title.id));
      work.delete(["title", this.title.id]);
      return promisifyRequest(work.transaction);
    });
  }
}
