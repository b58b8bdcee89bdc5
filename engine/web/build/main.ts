// Bundles the scripts around wasm-bindgen's output.
//
//     main.ts player BINDINGS OUT
//     main.ts playground BINDINGS OUT PLAYER MDBOOK

import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import type { Catalogue } from "../src/playground/main";
import { loadEngine, readFolder } from "./engine";
import { licencesOf } from "./licences";
import { writeManual } from "./manual";
import { writeSamples } from "./samples";

const [what, bindings = "", out = "", player = "", mdbook = ""] = process.argv.slice(2);
const wasm = join(bindings, "engine_bg.wasm");

// Plain scripts, since a frame of no origin loads no module without special headers.
async function bundle(entryPoints: string[], define: Record<string, string> = {}): Promise<void> {
  const { metafile } = await build({
    entryPoints,
    outdir: out,
    bundle: true,
    metafile: true,
    minify: true,
    format: "iife",
    target: "es2022",
    alias: { "lindwurm-wasm": resolve(bindings, "engine.js") },
    define,
    logOverride: { "empty-import-meta": "silent" },
  });
  const ofCrates = readFileSync(join(bindings, "licences.txt"), "utf8");
  writeFileSync(join(out, "licences.txt"), ofCrates + licencesOf(Object.keys(metafile.inputs)));
}

rmSync(out, { recursive: true, force: true });
mkdirSync(out, { recursive: true });
if (what === "player") {
  cpSync(wasm, join(out, "player.wasm"));
  await bundle(["src/player.ts"]);
} else {
  const code = readFileSync(wasm);
  const engine = await loadEngine(bindings);
  const catalogue: Catalogue = {
    samples: writeSamples(engine, join(out, "samples")),
    wasmBytes: code.length,
  };
  cpSync(wasm, join(out, "playground.wasm"));
  cpSync(player, join(out, "player"), { recursive: true });
  cpSync("src/playground/style.css", join(out, "style.css"));
  await bundle(
    ["main", "worker", "frame"].map((name) => `src/playground/${name}.ts`),
    { CATALOGUE: JSON.stringify(catalogue) },
  );
  const hash = createHash("sha256");
  for (const bytes of readFolder(out).values()) hash.update(bytes);
  const version = `?v=${hash.digest("hex").slice(0, 16)}`;
  for (const page of ["index.html", "frame.html"]) {
    writeFileSync(
      join(out, page),
      readFileSync(join("src/playground", page), "utf8").replace(/\.(js|css)(?=")/g, `$&${version}`),
    );
  }
  writeManual(engine, mdbook, join(out, "manual"));
}
