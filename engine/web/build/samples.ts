// The sample games, and the tutorial's project as it is when each step begins.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Text } from "@codemirror/state";
import { Marked, type Token, type Tokens } from "marked";
import { bytesOf, type Files, zip } from "../src/playground/files";
import type { Sample } from "../src/playground/main";
import type { Position } from "../src/playground/protocol";
import { type Engine, problemsOf, ROOT, readFolder, takeInLibraries } from "./engine";

const GAMES = {
  starter: "Gem Meadow",
  platformer: "Platformer",
  elemental: "Elemental",
  airplane: "Ring Flight",
  towers: "Towers",
  chess: "Chess",
  lantern: "Lantern",
  deepdeck: "Deepdeck",
};
/** What stands in for a command of the tutorial's. */
const IN_PLACE_OF = {
  "lindwurm new": "Here the game is made already, and runs above. Click on it to give it the keys.",
  "lindwurm check --fix": "Here, point at the marked word and choose <b>Mend it</b>.",
  "lindwurm check": "Here it is told below the editor.",
  "lindwurm test": "Here, choose <b>Run Tests</b>.",
  "lindwurm fmt": "Here, choose <b>Download for the web</b> or <b>Share</b>. The rest is for an installed Lindwurm.",
};

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}

function codeAsHtml({ lang, text }: Tokens.Code): string {
  const instead = Object.entries(IN_PLACE_OF).find(([command]) => lang?.startsWith("sh") && text.startsWith(command));
  if (instead) return `<p class="good">${instead[1]}</p>`;
  const line = (line: string): string => {
    const tag = lang?.startsWith("diff") && { "+": "ins", "-": "del" }[line.charAt(0)];
    return tag ? `<${tag}>${escaped(line)}</${tag}>` : escaped(line);
  };
  return `<pre>${text.split("\n").map(line).join("\n")}</pre>`;
}

const markdown = new Marked({
  renderer: {
    code: codeAsHtml,
    link: ({ href, text }) =>
      /^[\w-]+\.md/.test(href)
        ? `<a target="_blank" href="manual/${href.replace(".md", ".html")}">${escaped(text)}</a>`
        : escaped(text),
    image: () => "",
  },
});

function side(diff: string, mark: string): string {
  return diff
    .split("\n")
    .filter((line) => [" ", mark].includes(line.charAt(0)))
    .map((line) => `${line.slice(1)}\n`)
    .join("");
}

function edit(files: Files, path: string, change: (text: string) => string): void {
  const before = new TextDecoder().decode(files.get(path));
  if (change(before) === before) throw new Error(`an edit of the tutorial's does not fit ${path}`);
  files.set(path, bytesOf(change(before)));
}

/** A page has only the project, so the libraries beside it move into it. */
function readGame(folder: string): Files {
  const files = readFolder(folder);
  for (const name of takeInLibraries(files))
    for (const [path, bytes] of readFolder(join(folder, "..", name))) files.set(`@${name}/${path}`, bytes);
  return files;
}

/** Does what a block of the tutorial tells its reader to. */
function follow(engine: Engine, files: Files, { lang = "", text }: Tokens.Code): void {
  const [, kind, path = ""] = lang.match(/^(\w+) file=(\S+)/) ?? [];
  if (kind === "kdl") files.set(path, bytesOf(`${text}\n`));
  if (kind === "diff") edit(files, path, (old) => old.replace(side(text, "-"), () => side(text, "+")));
  if (!text.startsWith("lindwurm check --fix")) return;
  for (const { file, fix } of problemsOf(engine, files).reverse()) {
    for (const { range, newText } of fix.toReversed()) {
      edit(files, file ?? "", (old) => {
        const at = ({ line, character }: Position): number => Text.of(old.split("\n")).line(line + 1).from + character;
        return old.slice(0, at(range.start)) + newText + old.slice(at(range.end));
      });
    }
  }
}

export function writeSamples(engine: Engine, out: string): Sample[] {
  const samples: Sample[] = [];
  const write = (sample: Sample, files: Files): void => {
    const [problem] = problemsOf(engine, files);
    if (problem) throw new Error(`${sample.name} has a problem:\n${problem.rendered}`);
    writeFileSync(join(out, `${sample.id}.zip`), zip(files));
    samples.push(sample);
  };
  mkdirSync(out);
  for (const [id, name] of Object.entries(GAMES)) write({ id, name }, readGame(join(ROOT, "content", id)));

  const files = readFolder(join(ROOT, "content/starter"));
  const steps = readFileSync(join(ROOT, "docs/tutorial.md"), "utf8")
    .split(/^(?=## )/m)
    .slice(1);
  for (const [at, step] of steps.entries()) {
    const tokens: Token[] = markdown.lexer(step);
    write(
      {
        id: `step-${at + 1}`,
        name: (tokens[0] as Tokens.Heading).text,
        lesson: markdown.parse(step, { async: false }),
      },
      files,
    );
    for (const token of tokens) if (token.type === "code") follow(engine, files, token as Tokens.Code);
  }
  return samples;
}
