// Colours for markup, script and shaders. They share their comments, strings and numbers.

import { StreamLanguage, type StringStream } from "@codemirror/language";

const KEYWORDS = new Set(
  "class enum event field on state goto every after bind link script rule patch fn let var const struct if else for in while return and or not emit override match async await".split(
    " ",
  ),
);

function token(stream: StringStream, state: { isInComment: boolean }): string | null {
  if (state.isInComment || stream.match("/*")) {
    state.isInComment = !stream.match(/^.*?\*\//);
    if (state.isInComment) stream.skipToEnd();
    return "comment";
  }
  if (stream.match(/^\/\/.*/)) return "comment";
  // What stands between three quotes is script, and is coloured as such.
  if (stream.match(/^"{3}|^"(\\.|[^"\\])*"?|^'(\\.|[^'\\])*'/)) return "string";
  if (stream.match(/^#\w+|^\d[\d_]*(\.\d+)?/)) return "number";
  if (stream.match(/^\w+/))
    return KEYWORDS.has(stream.current()) ? "keyword" : /^[A-Z]/.test(stream.current()) ? "typeName" : null;
  stream.next();
  return null;
}

export const language = StreamLanguage.define({
  startState: () => ({ isInComment: false }),
  token,
  languageData: { commentTokens: { line: "//" } },
});
