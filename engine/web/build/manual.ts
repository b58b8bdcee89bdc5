// The manual as mdBook builds it, with a link under each example that opens it in the playground.
// `tests/docs.rs` tells what the words after a block's language mean.

import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { bytesOf, type Files, toLink } from "../src/playground/files";
import { ERROR } from "../src/playground/protocol";
import { type Engine, problemsOf, ROOT, takeInLibraries } from "./engine";

const BLOCK = /^```(\w*)(.*)\n([\s\S]*?)^```$/gm;
/** For the highlighter, which knows neither markup nor script. */
const LOOKS_LIKE: Record<string, string> = { kdl: "swift", xlml: "swift", wurm: "swift", wgsl: "swift" };

/** An example that declares a Scene starts in its first, so that there is something to see. */
function gameFor(files: Files): string {
  const texts = Array.from(files.values(), (bytes) => new TextDecoder().decode(bytes));
  const [, scene] = texts.join("\n").match(/^(?:Scene |Object\("Scene"\)\s*\{\s*ID "?)(\w+)/m) ?? [];
  return scene ? `Game { start ${scene} }\n` : "Game { start example_scene }\nScene example_scene\n";
}

function withLinks(engine: Engine, page: string, text: string): string {
  let files: Files = new Map();

  return text.replace(BLOCK, (_, language: string, info: string, code: string) => {
    const block = `\`\`\`${LOOKS_LIKE[language] ?? language}\n${code}\`\`\``;
    const option = (name: string): string | undefined => info.match(new RegExp(` ${name}(?:=(\\S+))?`))?.[1];
    const [file, library, mod] = [option("file"), option("library"), option("mod")];
    if (language === "diff" || !(file || ["kdl", "xlml", "wurm"].includes(language))) return block;
    const folder = library ? `@${library}/` : mod ? `mods/${mod}/` : "";
    files.set(`${folder}${file ?? `example.${language}`}`, bytesOf(code));
    if (file) return `**\`${file}\`**\n\n${block}`;
    const example = files;
    files = new Map();
    if (!/^(Game|Object\("Game"\))/m.test(code) && !example.has("game.kdl")) {
      example.set("game.kdl", bytesOf(gameFor(example)));
    }
    takeInLibraries(example);
    const problem = problemsOf(engine, example).find(({ severity }) => severity === ERROR);
    if (problem && !option("gives")) throw new Error(`an example of ${page} has a problem:\n${problem.rendered}`);
    return `${block}\n\n<a class="example" target="_blank" href="../index.html${toLink(example)}">▶ Run in the playground</a>\n`;
  });
}

/** The site has only the manual, so a link to another of the repository's files becomes its path. */
function withoutOuterLinks(text: string): string {
  return text.replace(/\[([^\]]*)\]\(\.\.\/([^)]*)\)/g, (_, words: string, path: string) =>
    words.includes(path) ? words : `${words} (\`${path}\`)`,
  );
}

export function writeManual(engine: Engine, mdbook: string, out: string): void {
  const book = mkdtempSync(join(tmpdir(), "manual"));
  try {
    cpSync(join(ROOT, "docs"), join(book, "src"), { recursive: true });
    cpSync("build/book.toml", join(book, "book.toml"));
    for (const page of readdirSync(join(book, "src")).filter((name) => name.endsWith(".md"))) {
      const path = join(book, "src", page);
      writeFileSync(path, withoutOuterLinks(withLinks(engine, page, readFileSync(path, "utf8"))));
    }
    execFileSync(mdbook, ["build", book, "--dest-dir", resolve(out)], { stdio: "inherit" });
  } finally {
    rmSync(book, { recursive: true });
  }
}
