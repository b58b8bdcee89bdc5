import { element } from "../dom";

export type TextEvent = { kind: "composing" | "typed"; text: string };

/** Input methods, pasting and a phone's keyboard work only in a real text field, so an unseen one stands in. */
export class Typing {
  private isOn = false;
  private readonly field = element("input", {
    autocapitalize: "off",
    autocomplete: "off",
    tabIndex: -1,
    css: "position: fixed; opacity: 0; pointer-events: none; font-size: 16px",
  });

  constructor(
    private readonly canvas: HTMLCanvasElement,
    tell: (event: TextEvent) => void,
  ) {
    const { field } = this;
    const commit = (): void => {
      tell({ kind: "typed", text: field.value });
      field.value = "";
    };
    field.addEventListener("input", (event) => {
      if ((event as InputEvent).isComposing) tell({ kind: "composing", text: field.value });
      else commit();
    });
    field.addEventListener("compositionend", commit);
    field.addEventListener("keydown", (event) => this.passOn(event));
    field.addEventListener("keyup", (event) => this.passOn(event));
    // Or a key that is down as the page is left would stay so.
    field.addEventListener("blur", (event) => event.relatedTarget || canvas.dispatchEvent(new FocusEvent("blur")));
    // A phone shows its keyboard only if this happens within a gesture.
    canvas.addEventListener("pointerup", () => this.isOn && field.focus());
    document.body.append(field);
  }

  /** `area` is the game's text field in the canvas's pixels, if one is being typed into. */
  moveTo(area: Float32Array | undefined): void {
    this.isOn = area !== undefined;
    const [left, top, width, height] = Array.from(area ?? [0, 0, 0, 0], (pixels) => `${pixels / devicePixelRatio}px`);
    Object.assign(this.field.style, { left, top, width, height });
    if (document.hasFocus()) (this.isOn ? this.field : this.canvas).focus({ preventScroll: true });
  }

  /** The game gets every key that is not the input method's, and is no paste. */
  private passOn(event: KeyboardEvent): void {
    const isPaste =
      (event.ctrlKey || event.metaKey) && (/^v$/i.test(event.key) || (event.code === "KeyV" && event.key > "~"));
    if (event.isComposing || isPaste || ["Process", "Unidentified", "Dead"].includes(event.key)) return;
    event.preventDefault();
    this.canvas.dispatchEvent(new KeyboardEvent(event.type, event));
  }
}
