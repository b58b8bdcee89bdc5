import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { bytesOf, type Files } from "../src/playground/files";
import type { Problem } from "../src/playground/protocol";

export const ROOT = "../..";

export type Engine = typeof import("lindwurm-wasm");

/** The playground's wasm, in Node. */
export async function loadEngine(bindings: string): Promise<Engine> {
  const engine: Engine = await import(pathToFileURL(resolve(bindings, "engine.js")).href);
  await engine.default({ module_or_path: readFileSync(join(bindings, "engine_bg.wasm")) });
  return engine;
}

export function readFolder(folder: string): Files {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
    statSync(join(folder, path)).isFile(),
  );
  return new Map(
    paths.sort().map((path) => [path.replaceAll(sep, "/"), new Uint8Array(readFileSync(join(folder, path)))]),
  );
}

export function problemsOf(engine: Engine, files: Files): Problem[] {
  const workspace = new engine.Workspace();
  for (const [path, bytes] of files) workspace.write(path, bytes);
  const problems = JSON.parse(workspace.diagnostics());
  workspace.free();
  return problems;
}

/** Has the manifest look for each library beside the game in the folder `@NAME`. Gives their names. */
export function takeInLibraries(files: Files): string[] {
  const [manifest, beside] = [new TextDecoder().decode(files.get("manifest.kdl")), /"\.\.\/(\w+)"/g];
  if (manifest) files.set("manifest.kdl", bytesOf(manifest.replace(beside, '"@$1"')));
  return Array.from(manifest.matchAll(beside), ([, name]) => name as string);
}
