import { element } from "../dom";
import { Curtain } from "./curtain";
import { Storage } from "./storage";
import { type TextEvent, Typing } from "./typing";
import { type ViewEvent, Views } from "./views";

type PageEvent = TextEvent | ViewEvent | { kind: "graphics-reset" | "touch-only" };
type WithLayout = Navigator & { keyboard?: { getLayoutMap(): Promise<Map<string, string>> } };

/** A page that one game fills. The engine calls its methods by their names. */
export class Page {
  readonly canvas = element("canvas", {
    tabIndex: 0,
    css: "position: fixed; inset: 0; width: 100%; height: 100%; outline: none; touch-action: none; user-select: none",
  });
  readonly curtain: Curtain;
  storage = new Storage();
  private readonly events: PageEvent[] = [];
  private readonly typing = new Typing(this.canvas, (event) => this.events.push(event));
  readonly views = new Views(this.canvas, (event) => this.events.push(event));
  private layout = new Map<string, string>();

  constructor(private readonly startAgain: () => void = () => location.reload()) {
    document.body.append(this.canvas);
    // An iPhone has neither, and winit calls both.
    this.canvas.requestPointerLock ??= async () => {};
    document.exitPointerLock ??= () => {};
    this.curtain = new Curtain();
    if (matchMedia("(pointer: coarse)").matches) this.events.push({ kind: "touch-only" });
    // Without the first, a browser never gives a lost context back.
    this.canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.canvas.addEventListener("webglcontextrestored", () => this.events.push({ kind: "graphics-reset" }));
    addEventListener("error", ({ error }) => {
      if (error instanceof WebAssembly.RuntimeError) this.ended("the game has crashed; the browser's console says why");
    });
    // Few browsers tell, and none in another site's frame. The engine also learns from the keys that are pressed.
    (navigator as WithLayout).keyboard?.getLayoutMap().then(
      (layout) => {
        this.layout = layout;
      },
      () => {},
    );
  }

  hasGesture(): boolean {
    return navigator.userActivation?.isActive ?? true;
  }

  hasPointer(): boolean {
    return document.pointerLockElement === this.canvas;
  }

  characterOn(code: string): string | undefined {
    return this.layout.get(code);
  }

  setTyping(area: Float32Array | undefined): void {
    this.typing.moveTo(area);
  }

  /** Another site's frame may not use the newer `navigator.clipboard`. */
  copy(text: string): boolean {
    const fill = (event: ClipboardEvent): void => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return isCopied;
  }

  nextEvent(): PageEvent | undefined {
    return this.events.shift();
  }

  drew(): void {
    this.curtain.raise();
  }

  ended(error: string | undefined): void {
    document.exitPointerLock();
    this.curtain.lower(error ? `The game cannot go on: ${error}` : "The game has ended.", this.startAgain);
  }
}
