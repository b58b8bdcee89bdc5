// The visitor's work, in IndexedDB. Each file is stored by itself, so two tabs keep each other's edits of other files.

import { createStore, promisifyRequest } from "idb-keyval";
import type { Bytes, Change, Files } from "./files";

/** `step` is the tutorial's step that it began as. */
export type Title = { id: string; name: string; step?: string; changed: number };

const store = createStore("lindwurm playground", "work");

function filesOf(id: string): IDBKeyRange {
  return IDBKeyRange.bound(["file", id], ["file", id, []]);
}

export class Project {
  /** A sample or a link is stored only once it is edited, and always under an id of its own. */
  private constructor(
    readonly title: Title,
    readonly files: Files,
    public isStored: boolean,
  ) {}

  static fresh(name: string, files: Files, step?: string): Project {
    const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
    return new Project({ id, name, step, changed: Date.now() }, files, false);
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

  /** The files change at once, and are stored when the promise is kept. */
  async apply(changes: Change[]): Promise<void> {
    for (const [path, bytes] of changes) {
      if (bytes) this.files.set(path, bytes);
      else this.files.delete(path);
    }
    this.title.changed = Date.now();
    const { id } = this.title;
    await store("readwrite", async (work) => {
      // Another tab may have deleted it, or an earlier write have failed.
      const isThere = this.isStored && (await promisifyRequest(work.count(["title", id]))) > 0;
      for (const [path, bytes] of isThere ? changes : [...changes, ...this.files]) {
        if (bytes) work.put(bytes, ["file", id, path]);
        else work.delete(["file", id, path]);
      }
      work.put(this.title, ["title", id]);
      this.isStored = false;
      await promisifyRequest(work.transaction);
      this.isStored = true;
    });
  }

  async delete(): Promise<void> {
    await store("readwrite", (work) => {
      work.delete(filesOf(this.title.id));
      work.delete(["title", this.title.id]);
      return promisifyRequest(work.transaction);
    });
  }
}
