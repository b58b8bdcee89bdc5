// Serves exports on the loopback address, and plays them in Chromium.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { PNG } from "pngjs";
import sirv from "sirv";

export const GRAPHICS = {
  webgl2: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
  webgpu: [
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-webgpu-adapter=swiftshader",
    "--use-angle=swiftshader",
  ],
};

export type Owner = { after(undo: () => unknown): void };

export function given(variable: "LINDWURM" | "PLAYGROUND"): string {
  const path = process.env[variable];
  if (!path) throw new Error(`${variable} is not set; ./x test --all sets it`);
  return path;
}

export function folderWith(owner: Owner, files: Record<string, string | Uint8Array> = {}): string {
  const folder = mkdtempSync(join(tmpdir(), "lindwurm-"));
  owner.after(() => rmSync(folder, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(join(folder, path, ".."), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function exported(owner: Owner, game: string): string {
  const site = folderWith(owner);
  execFileSync(given("LINDWURM"), ["export", game, "--target", "web", "--output", site], { stdio: "pipe" });
  return site;
}

/** With no special headers. */
export async function serve(owner: Owner, folder: string): Promise<string> {
  const server = createServer(sirv(folder, { dev: true }));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  owner.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

export type Tab = { page: Page; said: string[] };

export async function browse(
  owner: Owner,
  graphics: keyof typeof GRAPHICS,
  options: BrowserContextOptions = {},
): Promise<() => Promise<Tab>> {
  const offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: [offline, ...GRAPHICS[graphics]] });
  owner.after(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 480, height: 270 }, ...options });
  context.setDefaultTimeout(90_000);
  return async () => {
    const tab: Tab = { page: await context.newPage(), said: [] };
    tab.page.on("console", (message) => tab.said.push(message.text()));
    tab.page.on("pageerror", (error) => tab.said.push(`uncaught: ${error.message}`));
    return tab;
  };
}

export async function started({ page }: Tab, url: string): Promise<void> {
  await page.goto(url);
  await page.locator("#curtain").waitFor({ state: "detached" });
}

export async function until(what: () => string, holds: () => unknown): Promise<void> {
  const deadline = Date.now() + 90_000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`it never came about that ${what()}`);
    await setTimeout(50);
  }
}

/** Waits for a line that the game prints. */
export function heard({ said }: Tab, line: string): Promise<void> {
  return until(
    () => `"${line}" is among ${JSON.stringify(said)}`,
    () => said.includes(line),
  );
}

export async function colorInTheMiddle(page: Page): Promise<number[]> {
  const { width, height, data } = PNG.sync.read(await page.screenshot());
  const at = ((height >> 1) * width + (width >> 1)) * 4;
  return [...data.subarray(at, at + 3)];
}
