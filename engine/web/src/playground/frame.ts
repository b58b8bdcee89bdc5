// The script of the frame that the playground's game runs in.

import load, { LiveGame, onMessage } from "lindwurm-wasm";
import { reasonOf } from "../dom";
import { Page } from "../page/page";
import type { Bytes, Change } from "./files";

export type ToFrame = { wasm?: Bytes; changes: Change[] };
export type FromFrame = { said: string[] } | { wants: "restart" | "stop" };

/** A game that prints without end must not keep the editor busy. */
const MOST_LINES = 50;
const LONGEST_LINE = 4000;
const TOLD_EVERY = 100;
/** Some browsers run the frame on the page's own thread, so a game that holds it up this long, this often in a row, ends. */
const [STALL, MOST_STALLS] = [300, 20];

const tell = (message: FromFrame): void => parent.postMessage(message, "*");
const page = new Page(() => tell({ wants: "restart" }));
const said: string[] = [];
let game: LiveGame | undefined;
let queue = Promise.resolve();

async function take({ wasm, changes }: ToFrame): Promise<void> {
  if (wasm) {
    await load({ module_or_path: wasm });
    onMessage((text) => said.length < MOST_LINES && said.push(text.slice(0, LONGEST_LINE)));
    game = new LiveGame();
  }
  for (const [path, bytes] of changes) game?.write(path, bytes);
  if (wasm) game?.play(page);
}

let [lastTold, stalls] = [performance.now(), 0];
setInterval(() => {
  const now = performance.now();
  stalls = now - lastTold > STALL && !document.hidden ? stalls + 1 : 0;
  lastTold = now;
  if (said.length > 0) tell({ said: said.splice(0) });
  if (stalls === MOST_STALLS) tell({ wants: "stop" });
}, TOLD_EVERY);
addEventListener("message", ({ source, data }: MessageEvent<ToFrame>) => {
  if (source === parent) queue = queue.then(() => take(data)).catch((error) => page.ended(reasonOf(error)));
});
