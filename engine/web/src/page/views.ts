import { element } from "../dom";

export type ViewEvent = { kind: "activated"; text: string };

/** The game's views for a screen reader, inside the canvas. A page cannot tell whether one listens, so a button asks. */
export class Views {
  isListening = false;
  private shown = new Map<string, HTMLElement>();
  private next = new Map<string, HTMLElement>();

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly tell: (event: ViewEvent) => void,
  ) {
    const css = "position: fixed; width: 1px; height: 1px; overflow: hidden; opacity: 0; pointer-events: none";
    const button = element("button", { css }, "Read the game's menus aloud");
    button.addEventListener("click", () => {
      this.isListening = true;
      button.remove();
      canvas.role = "application";
      canvas.focus();
    });
    document.body.prepend(button);
  }

  /** `attributes` has names and values in turn. What has not changed is left alone, or it would be read again. */
  add(id: string, text: string, attributes: string[]): void {
    const view =
      this.shown.get(id) ??
      element("div", { id: `view-${id}`, onclick: () => this.tell({ kind: "activated", text: id }) });
    for (const name of view.getAttributeNames()) {
      if (name !== "id" && !attributes.includes(name)) view.removeAttribute(name);
    }
    for (let at = 0; at < attributes.length; at += 2) {
      const [name = "", value = ""] = attributes.slice(at, at + 2);
      if (view.getAttribute(name) !== value) view.setAttribute(name, value);
    }
    if (view.textContent !== text) view.textContent = text;
    this.next.set(id, view);
  }

  finish(focus: string): void {
    for (const [id, view] of this.shown) if (!this.next.has(id)) view.remove();
    let place = this.canvas.firstElementChild;
    for (const view of this.next.values()) {
      if (view === place) place = view.nextElementSibling;
      else this.canvas.insertBefore(view, place);
    }
    const focused = this.next.get(focus)?.id ?? "";
    if (this.canvas.getAttribute("aria-activedescendant") !== focused) {
      this.canvas.setAttribute("aria-activedescendant", focused);
    }
    [this.shown, this.next] = [this.next, new Map()];
  }
}
