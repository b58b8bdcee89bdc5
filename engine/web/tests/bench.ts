// The size of the starter's web export, and its tick in Chromium against the native one.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { readFolder } from "../build/engine";
import { bytesOf, type Files, toLink } from "../src/playground/files";
import { browse, exported, folderWith, given, serve } from "./harness";

const STARTER = "../../content/starter";
const ROUNDS = 3;
/** Fresh games of a minute each, so that the round's clock is running throughout. */
const [GAMES, TICKS] = [20, 3000];

const undos: (() => unknown)[] = [];
const owner = { after: (undo: () => unknown) => undos.push(undo) };

function starterWith(ticks: number): Files {
  const tests = Array.from({ length: GAMES }, (_, at) => `Test roll_${at} { tilt across 0.1; step ${ticks} }`);
  return readFolder(STARTER).set("tests.kdl", bytesOf(tests.join("\n")));
}

async function best(work: () => unknown): Promise<number> {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  return Math.min(...times);
}

function native(files: Files): Promise<number> {
  const folder = folderWith(owner, Object.fromEntries(files));
  return best(() => execFileSync(given("LINDWURM"), ["test", folder], { stdio: "pipe" }));
}

async function inChromium(files: Files): Promise<number> {
  const { page } = await (await browse(owner, "webgl2"))();
  await page.goto((await serve(owner, given("PLAYGROUND"))) + toLink(files));
  // The game beside the Tests would take the cores from them.
  await page.locator("iframe").evaluate((frame) => frame.remove());
  return best(async () => {
    await page.locator("#output").evaluate((output) => output.replaceChildren());
    await page.locator("#test").dispatchEvent("click");
    await page.waitForFunction(`document.getElementById("output").textContent.includes("${GAMES} passed")`);
  });
}

const site = exported(owner, STARTER);
const gzipped = readdirSync(site).reduce((sum, file) => sum + gzipSync(readFileSync(join(site, file))).length, 0);
console.log(
  `wasm ${(readFileSync(join(site, "player.wasm")).length / 1e6).toFixed(1)} MB; all, gzipped, ${(gzipped / 1e6).toFixed(2)} MB`,
);
for (const measure of [native, inChromium]) {
  const milliseconds = (await measure(starterWith(TICKS + 1))) - (await measure(starterWith(1)));
  console.log(`${measure.name}: ${((milliseconds * 1000) / (GAMES * TICKS)).toFixed(1)} µs a tick`);
}
for (const undo of undos.reverse()) await undo();
