// The compiler, off the page's thread.

import load, { exportForWeb, onMessage, Workspace } from "lindwurm-wasm";
import { reasonOf } from "../dom";
import type { Bytes, Change } from "./files";
import type { Completions, Hover, Position, Problem, TestResult } from "./protocol";

let workspace: Workspace;

const methods = {
  async start(code: WebAssembly.Module): Promise<void> {
    await load({ module_or_path: code });
    onMessage(console.log);
    workspace = new Workspace();
  },
  write(changes: Change[]): void {
    for (const [path, bytes] of changes) workspace.write(path, bytes);
  },
  problems: (): Problem[] => JSON.parse(workspace.diagnostics()),
  complete: (path: string, at: Position): Completions => JSON.parse(workspace.complete(path, at.line, at.character)),
  hover: (path: string, at: Position): Hover => JSON.parse(workspace.hover(path, at.line, at.character)),
  test(): void {
    workspace.test((name, failure) => postMessage({ result: { name, failure } satisfies TestResult }));
  },
  exportForWeb: (project: Bytes, wasm: Bytes, script: Bytes, licences: Bytes): Bytes =>
    exportForWeb(project, wasm, script, licences),
};

export type Methods = typeof methods;

let queue = Promise.resolve();

self.onmessage = ({
  data: { id, method, args },
}: MessageEvent<{ id: number; method: keyof Methods; args: unknown[] }>) => {
  queue = queue.then(async () => {
    try {
      postMessage({ id, value: await (methods[method] as (...args: unknown[]) => unknown)(...args) });
    } catch (error) {
      postMessage({ id, error: reasonOf(error), hasCrashed: !(error instanceof Error && error.name === "Error") });
    }
  });
};
