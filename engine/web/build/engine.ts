import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Files } from "../src/playground/files";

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
