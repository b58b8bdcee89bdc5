// Prints the hash that each given export's `run.recording` ends with in Chromium. `tests/replays.rs` calls this.

import { browse, serve } from "./harness";

const undos: (() => unknown)[] = [];
const owner = { after: (undo: () => unknown) => undos.push(undo) };

const { page } = await (await browse(owner, "webgl2"))();
for (const site of process.argv.slice(2)) {
  await page.goto(`${await serve(owner, site)}?replay=run.recording`);
  console.log((await page.getByRole("alert").innerText()).replace("The replay ends with the hash ", ""));
}
for (const undo of undos.reverse()) await undo();
