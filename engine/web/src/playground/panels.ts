// The parts of the page around the editor and the game.

import { element, reasonOf } from "../dom";
import { ERROR, type Problem } from "./protocol";

const MOST_LINES = 200;
const MOST_PROBLEMS = 50;

export function part<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export function log(text: string, className = ""): void {
  const output = part("output");
  output.append(element("pre", { className }, text));
  while (output.childElementCount > MOST_LINES) output.firstElementChild?.remove();
  output.scrollTop = output.scrollHeight;
}

/** Does something for the visitor, and tells them if it fails. */
export async function attempt(what: string, work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    log(`${what}: ${reasonOf(error)}`, "error");
  }
}

export function showFiles(
  paths: string[],
  current: string | undefined,
  problems: Problem[],
  open: (path: string) => void,
): void {
  const button = (path: string): HTMLElement => {
    const hasError = problems.some(({ file, severity }) => file === path && severity === ERROR);
    return element(
      "button",
      {
        className: hasError ? "error" : "",
        ariaCurrent: `${path === current}`,
        title: path,
        onclick: () => open(path),
      },
      path,
    );
  };
  part("files").replaceChildren(...paths.toSorted().map(button));
}

export function showProblems(problems: Problem[], goTo: (problem: Problem) => void): void {
  const entry = (problem: Problem): HTMLElement =>
    element(
      "pre",
      { className: problem.severity === ERROR ? "error" : "warning", onclick: () => goTo(problem) },
      problem.rendered,
    );
  const more = problems.length > MOST_PROBLEMS ? [`and ${problems.length - MOST_PROBLEMS} more`] : [];
  part("problems").replaceChildren(
    ...(problems.length > 0 ? [...problems.slice(0, MOST_PROBLEMS).map(entry), ...more] : ["No problems."]),
  );
}

export function offer(name: string, bytes: Uint8Array<ArrayBuffer>): void {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/zip" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
