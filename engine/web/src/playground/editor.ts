import { autocompletion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import { indentWithTab } from "@codemirror/commands";
import { indentUnit } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Text } from "@codemirror/state";
import { oneDark } from "@codemirror/theme-one-dark";
import { EditorView, hoverTooltip, keymap, type Tooltip } from "@codemirror/view";
import { basicSetup } from "codemirror";
import { element } from "../dom";
import type { Compiler } from "./compiler";
import { language } from "./language";
import { ERROR, type Position, type Problem, type Range, type TextEdit } from "./protocol";

function offsetOf(text: Text, { line, character }: Position): number {
  const { from, to } = text.line(Math.min(line + 1, text.lines));
  return Math.min(from + character, to);
}

function spanOf(text: Text, { start, end }: Range): { from: number; to: number } {
  return { from: offsetOf(text, start), to: offsetOf(text, end) };
}

function positionOf(text: Text, offset: number): Position {
  const line = text.lineAt(offset);
  return { line: line.number - 1, character: offset - line.from };
}

/** Shows one file at a time, and keeps the cursor and the undo history of each. */
export class Editor {
  path?: string;
  private readonly view: EditorView;
  private readonly states = new Map<string, EditorState>();

  constructor(
    parent: HTMLElement,
    private readonly compiler: () => Compiler,
    private readonly onEdit: (path: string, text: string) => void,
  ) {
    this.view = new EditorView({ parent });
  }

  /** With no text, a notice stands in for the file. */
  open(path: string, text: string | undefined, notice: string): void {
    if (this.path && !this.view.state.readOnly) this.states.set(this.path, this.view.state);
    this.path = path;
    const fixed = [oneDark, EditorState.readOnly.of(true), EditorView.editable.of(false)];
    this.view.setState(
      text === undefined
        ? EditorState.create({ doc: notice, extensions: fixed })
        : (this.states.get(path) ?? this.stateOf(path, text)),
    );
  }

  /** Due when files have changed other than by typing. With no path, all have. */
  forget(path?: string): void {
    if (path === undefined) this.states.clear();
    else this.states.delete(path);
    if (path === undefined || path === this.path) this.path = undefined;
  }

  goTo(position: Position): void {
    this.view.dispatch({ selection: { anchor: offsetOf(this.view.state.doc, position) }, scrollIntoView: true });
    this.view.focus();
  }

  /** They must be of the text as it is now. */
  mark(problems: Problem[]): void {
    const { doc } = this.view.state;
    const fix = (edits: TextEdit[]) => (view: EditorView) => {
      if (view.state.doc === doc)
        view.dispatch({ changes: edits.map((edit) => ({ ...spanOf(doc, edit.range), insert: edit.newText })) });
    };
    const diagnostic = (problem: Problem): Diagnostic => ({
      ...spanOf(doc, problem.range),
      severity: problem.severity === ERROR ? "error" : "warning",
      message: problem.message,
      actions: problem.fix.length > 0 ? [{ name: "Mend it", apply: fix(problem.fix) }] : [],
    });
    this.view.dispatch(
      setDiagnostics(this.view.state, problems.filter(({ file }) => file === this.path).map(diagnostic)),
    );
  }

  private stateOf(path: string, doc: string): EditorState {
    const extensions = [
      basicSetup,
      oneDark,
      EditorView.lineWrapping,
      language,
      indentUnit.of("    "),
      keymap.of([indentWithTab]),
      lintGutter(),
      autocompletion({ override: [(context) => this.complete(path, context)] }),
      hoverTooltip((view, offset) => this.hover(path, view.state.doc, offset)),
      EditorView.updateListener.of((update) => update.docChanged && this.onEdit(path, update.state.doc.toString())),
    ];
    return EditorState.create({ doc, extensions });
  }

  private async complete(path: string, context: CompletionContext): Promise<CompletionResult | null> {
    const { doc } = context.state;
    if (!context.explicit && !context.matchBefore(/[A-Za-z_]\w*\.?|\)\./)) return null;
    const items = (await this.compiler().call("complete", path, positionOf(doc, context.pos)))?.items ?? [];
    const range = items[0]?.textEdit?.range;
    const options = items.map(({ label, filterText, detail, documentation, textEdit }, rank) => ({
      label: filterText ?? label,
      displayLabel: label,
      detail,
      info: documentation,
      apply: textEdit?.newText,
      boost: Math.max(-99, -rank),
    }));
    return { ...(range ? spanOf(doc, range) : { from: context.matchBefore(/\w*/)?.from ?? context.pos }), options };
  }

  private async hover(path: string, doc: Text, offset: number): Promise<Tooltip | null> {
    const answer = await this.compiler().call("hover", path, positionOf(doc, offset));
    if (!answer) return null;
    // The Markdown is shown as text, less its fences and escapes.
    const text = answer.contents.value.replace(/^```.*\n?/gm, "").replace(/\\(.)/g, "$1");
    const { from, to } = spanOf(doc, answer.range);
    return { pos: from, end: to, create: () => ({ dom: element("div", { className: "hover" }, text) }) };
  }
}
