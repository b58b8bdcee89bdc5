import { element } from "../dom";
import type { Bytes, Change, Files } from "./files";
import type { FromFrame, ToFrame } from "./frame";
import { versioned } from "./version";

/** Runs the game in a frame of no origin, which cannot reach the visitor's work. */
export class Stage {
  private frame?: HTMLIFrameElement;
  private loaded: Promise<unknown> = Promise.resolve();
  /** The files that the game has. */
  private shown: Files = new Map();
  private latest?: Files;

  constructor(
    private readonly holder: HTMLElement,
    private readonly wasm: Bytes,
    log: (text: string) => void,
  ) {
    addEventListener("message", ({ source, data }: MessageEvent<FromFrame>) => {
      if (!source || source !== this.frame?.contentWindow) return;
      if ("said" in data) for (const text of data.said) log(String(text));
      else if (data.wants === "restart") this.restart();
      else {
        this.stop();
        log("The game was stopped, since each of its frames takes too long. An edit or Restart starts it again.");
      }
    });
  }

  /** Starts the game, or gives the running one what has changed. */
  show(files: Files): void {
    const paths = new Set([...this.shown.keys(), ...files.keys()]);
    const changes = [...paths]
      .map((path): Change => [path, files.get(path)])
      .filter(([path, bytes]) => bytes !== this.shown.get(path));
    const message: ToFrame = { wasm: this.frame ? undefined : this.wasm, changes };
    const frame = this.frame ?? this.open();
    this.shown = files;
    this.latest = files;
    this.loaded.then(() => frame.contentWindow?.postMessage(message, "*"));
  }

  restart(): void {
    this.stop();
    if (this.latest) this.show(this.latest);
  }

  /** Due when another project is opened. */
  clear(): void {
    this.stop();
    this.latest = undefined;
  }

  private stop(): void {
    this.frame?.remove();
    this.frame = undefined;
    this.shown = new Map();
  }

  private open(): HTMLIFrameElement {
    const frame = element("iframe", { title: "The game", allow: "autoplay *; fullscreen *; gamepad *" });
    frame.sandbox.add("allow-scripts", "allow-pointer-lock");
    frame.src = versioned("frame.html");
    this.loaded = new Promise((resolve) => frame.addEventListener("load", resolve));
    this.frame = this.holder.appendChild(frame);
    return frame;
  }
}
