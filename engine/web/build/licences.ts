// The licences of the npm packages in a bundle, in the form that the crates' list has.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE = /^.*node_modules\/((?:@[^/]+\/)?[^/]+)/;

/** `inputs` are the paths of all that was bundled. */
export function licencesOf(inputs: string[]): string {
  const matches = inputs.map((input) => PACKAGE.exec(input)).filter((match) => match !== null);
  const packages = new Map(matches.map(([folder, name]) => [folder, name]));
  const sections = [...packages].sort().map(([folder, name]) => {
    const file = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    if (!file) throw new Error(`the package ${name} has no licence file`);
    return `\n${"=".repeat(80)}\nFor:\n- ${name}\n\n${readFileSync(join(folder, file), "utf8")}\n`;
  });
  return sections.join("");
}
