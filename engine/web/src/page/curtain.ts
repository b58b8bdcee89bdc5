import { element } from "../dom";

const TEXT = "font: 16px/1.5 system-ui, sans-serif; color: #eee; white-space: pre-wrap; box-sizing: border-box;";
const WARNING_SHOWN = 8000;

/** What covers the game while it loads, and once it has ended. */
export class Curtain {
  private readonly bar = element("progress", {
    ariaLabel: "Loading",
    css: "width: min(320px, 70%); accent-color: #f0b429",
  });
  private readonly cover = element(
    "div",
    {
      id: "curtain",
      css: `${TEXT} position: fixed; inset: 0; padding: 24px; background: #14161c; display: flex; gap: 16px; flex-direction: column; align-items: center; justify-content: center`,
    },
    this.bar,
  );

  constructor() {
    document.body.append(this.cover);
  }

  showProgress(share: number): void {
    this.bar.value = share;
  }

  raise(): void {
    this.cover.remove();
  }

  lower(message: string, again: () => void): void {
    const button = element("button", { onclick: again, css: "font: inherit; padding: 6px 18px" }, "Start again");
    this.cover.replaceChildren(element("div", { role: "alert" }, message), button);
    document.body.append(this.cover);
  }

  warn(text: string): void {
    console.warn(text);
    const css = `${TEXT} position: fixed; inset: auto 0 0; padding: 8px 16px; background: #6b1d1d; pointer-events: none`;
    const banner = document.body.appendChild(element("div", { role: "alert", css }, text));
    setTimeout(() => banner.remove(), WARNING_SHOWN);
  }
}
