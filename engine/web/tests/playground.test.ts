import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { type TestContext, test } from "node:test";
import { zipSync } from "fflate";
import type { Page } from "playwright-core";
import { PNG } from "pngjs";
import { bytesOf, fromLink, toLink, unzip } from "../src/playground/files";
import { browse, folderWith, given, heard, serve, started } from "./harness";

const COUNTER = `Game { title "Counter"; start a }
Action jump { key space }
Scene a { field jumps int; on press "jumps += 1; print('old {jumps}')" }
Test it_counts { press jump; step 1; expect "jumps == 1" }
`;

function linkTo(markup: string): string {
  return toLink(new Map([["game.kdl", bytesOf(markup)]]));
}

async function visit(t: TestContext, hash = "") {
  const url = await serve(t, given("PLAYGROUND"));
  const open = await browse(t, "webgl2", { viewport: { width: 1000, height: 600 } });
  const { page } = await open();
  await page.goto(url + hash);
  return { page, url, open };
}

async function gameRuns(page: Page): Promise<void> {
  await page.frameLocator("iframe").locator("canvas[width]").waitFor();
  await page.frameLocator("iframe").locator("#curtain").waitFor({ state: "detached" });
}

async function rewrite(page: Page, text: string): Promise<void> {
  await page.locator(".cm-content").click();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(text);
}

async function jump(page: Page, printed: string): Promise<void> {
  await page.locator("iframe").click();
  await page.keyboard.press("Space");
  await page.locator("#output").getByText(printed).waitFor();
}

async function downloaded(page: Page, button: string) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText(button).click()]);
  return unzip(new Uint8Array(readFileSync(await download.path())));
}

test("a running game takes edits and keeps its state, through a mistake", async (t) => {
  const { page } = await visit(t, linkTo(COUNTER));
  await gameRuns(page);
  await jump(page, "old 1");
  await rewrite(page, COUNTER.replace("old {jumps}", "new {jumpss}"));
  await page.locator("#problems").getByText("did you mean `jumps`?").waitFor();
  await page.locator(".cm-lintRange-error").waitFor();
  await jump(page, "old 2");
  await rewrite(page, COUNTER.replace("old", "new"));
  await page.locator("#output").getByText("reloaded").waitFor();
  await jump(page, "new 3");

  await page.getByText("Run Tests").click();
  await page.locator("#output").getByText("1 passed, 0 failed").waitFor();
});

test("the editor completes and explains names", async (t) => {
  const { page } = await visit(t, linkTo(COUNTER));
  await rewrite(page, `${COUNTER}Material paint {\n`);
  await page.keyboard.type("diffuse_c");
  await page.getByRole("option", { name: /^diffuse_color/ }).click();
  await page.keyboard.insertText(" 1 0 0 }");
  await page.locator(".cm-content").getByText("Material").hover();
  assert.match(await page.locator(".hover").innerText(), /Material/);
  assert.match(await page.locator(".cm-content").innerText(), /diffuse_color +1 0 0/);
});

test("work is kept across visits, and a link opens beside it with its text as text", async (t) => {
  const { page, url } = await visit(t);
  await gameRuns(page);
  await page.locator(".cm-content").click();
  await page.keyboard.press("Control+Home");
  await page.keyboard.insertText("// my own work\n");
  await page.locator('optgroup[label="Your work"] option').waitFor({ state: "attached" });

  const tag = "<img src=x onerror=alert(1)>";
  page.on("dialog", () => assert.fail("a link has run script"));
  await page.goto(
    url +
      linkTo(`Game { title "${tag}"; start a; script_budget 900000000000000 }
    Scene a { on start "print('${tag}')"; on tick "while true { }" }`),
  );
  await page.locator("#output").getByText(tag, { exact: true }).waitFor();
  await page.locator("#output").getByText("ran past the").waitFor();
  assert.equal(await page.locator("#output img").count(), 0);

  await page.reload();
  await page.locator(".cm-content").getByText("my own work").waitFor();
  await page.getByText("Share", { exact: true }).click();
  const shared = fromLink(new URL(await page.locator("#link").inputValue()).hash);
  assert.deepEqual([...shared.keys()].sort(), ["game.kdl", "meadow.kdl", "tests.kdl", "things.kdl"]);

  await page.goto(url + linkTo(COUNTER).slice(0, 60));
  await page.locator("#output").getByText("This link is damaged or cut short").waitFor();
  await page.locator(".cm-content").getByText("my own work").waitFor();
});

test("two tabs on one project keep both their edits", async (t) => {
  const { page, url, open } = await visit(t, linkTo(COUNTER));
  const ownWork = page.locator('optgroup[label="Your work"] option');
  await rewrite(page, "// first");
  await ownWork.waitFor({ state: "attached" });
  const other = (await open()).page;
  await other.goto(url);
  await other.locator(".cm-content").getByText("first").waitFor();
  await rewrite(other, "// from the other tab");
  await other.locator('#problems[aria-busy="false"]').waitFor();

  await page.bringToFront();
  await rewrite(page, "// from this tab");
  await page.locator("#output").getByText("goes on with a copy").waitFor();
  await page.locator("#project").selectOption(await ownWork.nth(1).getAttribute("value"));
  await page.locator(".cm-content").getByText("from the other tab").waitFor();
});

test("a Test that never ends can be stopped", async (t) => {
  const { page } = await visit(t, linkTo(`${COUNTER}Test spin { script_budget 900000000000000; do "while true { }" }`));
  await gameRuns(page);
  await page.getByText("Run Tests").click();
  await page.locator("#output").getByText("it_counts").waitFor();
  await page.getByText("Stop Tests").click();
  await jump(page, "old 1");
});

test("a dropped picture joins the project, which downloads as itself and for the web", async (t) => {
  const { page, open } = await visit(
    t,
    linkTo(`${COUNTER}Texture dot { file "dot.png" }`.replace("start a", "start a; icon dot")),
  );
  await page.locator("#problems").getByText("missing-file").waitFor();
  const png = [...PNG.sync.write(new PNG({ width: 4, height: 4 }))];
  const dataTransfer = await page.evaluateHandle(`{
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array([${png}])], "dot.png"));
    transfer;
  }`);
  await page.dispatchEvent(".cm-content", "drop", { dataTransfer });
  await gameRuns(page);

  const project = folderWith(t, Object.fromEntries(await downloaded(page, "Download project")));
  assert.match(execFileSync(given("LINDWURM"), ["test", project], { encoding: "utf8" }), /1 passed/);
  const site = folderWith(t, Object.fromEntries(await downloaded(page, "Download for the web")));
  await page.close();
  const tab = await open();
  await started(tab, await serve(t, site));
  await tab.page.keyboard.press("Space");
  await heard(tab, "old 1");
});

test("the tutorial's last step has all that came before it", async (t) => {
  const { page } = await visit(t);
  await gameRuns(page);
  await page.locator("#project").selectOption("step-7");
  await page.locator("#lesson").getByText("Give it away").waitFor();
  await page.getByText("Run Tests").click();
  await page.locator("#output").getByText("7 passed, 0 failed").waitFor();
});

test("the manual is searched, and its example, with a library, runs in the playground", async (t) => {
  const { page } = await visit(t, "manual/index.html");
  await page.keyboard.press("s");
  await page.keyboard.type("sharing code between games");
  await page.locator("#mdbook-searchresults a", { hasText: "Libraries" }).first().click();
  await page.waitForURL(/libraries/);
  const [example] = await Promise.all([page.waitForEvent("popup"), page.locator("a.example").click()]);
  await gameRuns(example);
  await example.getByText("Run Tests").click();
  await example.locator("#output").getByText("2 passed, 0 failed").waitFor();
});

test("the manual's example with two mods runs in the playground", async (t) => {
  const { page } = await visit(t, "manual/mods.html");
  const [example] = await Promise.all([page.waitForEvent("popup"), page.locator("a.example").nth(1).click()]);
  await gameRuns(example);
  await example.locator("#files").getByText("mods/swamp/swamp.kdl").waitFor();
  await example.getByText("Run Tests").click();
  await example.locator("#output").getByText("1 passed, 0 failed").waitFor();
});

for (const game of ["lantern", "deepdeck"])
  test(`${game} runs with its library`, async (t) => {
    const { page } = await visit(t);
    await gameRuns(page);
    await page.locator("#project").selectOption(game);
    await page.locator("#files").getByText("@notices/board.kdl").waitFor();
    await gameRuns(page);
    await page.locator("#problems").getByText("No problems.").waitFor();
  });

test("a link cannot name files outside its project, or unpack without bound", () => {
  const linkOf = (files: Record<string, Uint8Array>) => `#game=${Buffer.from(zipSync(files)).toString("base64url")}`;
  for (const name of ["../a.kdl", "/a.kdl", "C:/a.kdl", "a\\..\\b.kdl"]) {
    assert.throws(() => fromLink(linkOf({ [name]: bytesOf("") })), /is no name/);
  }
  assert.throws(() => fromLink(linkOf({ "a.kdl": new Uint8Array(20 << 20) })), /more than 4 MB/);
});
