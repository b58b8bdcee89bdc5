// The script of a web export.

import load, { Game, onMessage } from "lindwurm-wasm";
import { reasonOf } from "./dom";
import { download } from "./download";
import { Page } from "./page/page";
import { Storage } from "./page/storage";

async function start(page: Page): Promise<void> {
  const { wasm = "", pack = "", bytes } = document.body.dataset;
  let arrived = 0;
  const count = (more: number): void => {
    arrived += more;
    page.curtain.showProgress(arrived / Number(bytes));
  };
  const [, content] = await Promise.all([
    download(wasm, count).then((code) => load({ module_or_path: code })),
    download(pack, count),
  ]);
  onMessage(console.log);
  const game = new Game(content);
  const recording = new URLSearchParams(location.search).get("replay");
  if (recording) {
    // Encoded, so that a link can name only a file beside the page.
    const hash = game.replay(await download(`./${encodeURIComponent(recording)}`));
    return page.curtain.lower(`The replay ends with the hash ${hash}`, () => location.assign(location.pathname));
  }
  page.storage = await Storage.open(game.storageKey(), (text) => page.curtain.warn(text));
  game.play(page);
  page.canvas.focus();
}

const page = new Page();
start(page).catch((error) => page.ended(reasonOf(error)));
