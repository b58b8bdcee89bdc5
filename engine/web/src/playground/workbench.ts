import { Compiler } from "./compiler";
import { Editor } from "./editor";
import { type Bytes, bytesOf, type Change, textOf } from "./files";
import { attempt, log, part, showFiles, showProblems } from "./panels";
import type { Project } from "./projects";
import { ERROR, type Problem } from "./protocol";
import { Stage } from "./stage";

/** In milliseconds. Half a word can be a valid game that lacks something, whose state would then be lost. */
const TYPING_PAUSE = 300;

/** Keeps the editor, the compiler and the game in step with one project. */
export class Workbench {
  readonly stage: Stage;
  onStored: () => void = () => {};
  private readonly editor = new Editor(
    part("editor"),
    () => this.compiler,
    (path, text) => this.change([[path, bytesOf(text)]], TYPING_PAUSE),
  );
  private compiler: Compiler;
  private tester?: Compiler;
  private problems: Problem[] = [];
  private timer?: ReturnType<typeof setTimeout>;
  /** Counts changes, so that an answer about older files is dropped. */
  private version = 0;

  constructor(
    private readonly code: WebAssembly.Module,
    wasm: Bytes,
    public project: Project,
  ) {
    this.stage = new Stage(part("stage"), wasm, log);
    this.compiler = this.newCompiler();
    this.begin();
  }

  get path(): string | undefined {
    return this.editor.path;
  }

  newCompiler(): Compiler {
    return new Compiler(this.code, this.project.files);
  }

  open(project: Project): void {
    this.project = project;
    this.compiler.stop();
    this.compiler = this.newCompiler();
    this.stopTests();
    this.stage.clear();
    this.editor.forget();
    part("output").replaceChildren();
    this.begin();
  }

  private begin(): void {
    this.problems = [];
    this.openFile();
    this.checkIn(0);
  }

  /** With no path, the game's main file. */
  openFile(wanted?: string): void {
    const paths = [...this.project.files.keys()].sort();
    const path = wanted ?? paths.find((path) => /^game\.(kdl|xlml)$/i.test(path)) ?? paths[0] ?? "";
    const bytes = this.project.files.get(path);
    const notice = bytes ? `${bytes.length} bytes that are not edited here. Markup names this file as "${path}".` : "";
    this.editor.open(path, bytes && textOf(path, bytes), notice);
    this.showProblems();
  }

  /** For changes that were not typed. */
  put(changes: Change[]): void {
    const { path } = this;
    for (const [changed] of changes) this.editor.forget(changed);
    this.change(changes, 0);
    this.openFile(path && this.project.files.has(path) ? path : undefined);
  }

  private change(changes: Change[], pause: number): void {
    attempt("Your work is not being kept in this browser, so download it", async () => {
      if ((await this.project.apply(changes)) === "copied")
        log("Another tab has changed this project, so this tab goes on with a copy.");
      this.onStored();
    });
    if (this.compiler.hasCrashed) {
      this.compiler.stop();
      this.compiler = this.newCompiler();
    }
    this.compiler.call("write", changes);
    this.checkIn(pause);
  }

  private checkIn(milliseconds: number): void {
    this.version += 1;
    clearTimeout(this.timer);
    part("problems").ariaBusy = "true";
    this.timer = setTimeout(() => attempt("The compiler has failed", () => this.check()), milliseconds);
  }

  /** Only a version with no errors reaches the game, and only once the compiler has come through it. */
  private async check(): Promise<void> {
    const { version } = this;
    const problems = await this.compiler.call("problems");
    if (version !== this.version) return;
    this.problems = problems;
    part("problems").ariaBusy = "false";
    this.showProblems();
    if (!problems.some(({ severity }) => severity === ERROR)) this.stage.show(new Map(this.project.files));
  }

  private showProblems(): void {
    showFiles([...this.project.files.keys()], this.path, this.problems, (path) => this.openFile(path));
    if (part("problems").ariaBusy !== "true") this.editor.mark(this.problems);
    showProblems(this.problems, ({ file, range }) => {
      if (file === null || !this.project.files.has(file)) return;
      this.openFile(file);
      this.editor.goTo(range.start);
    });
  }

  /** In a worker of their own, so that a Test that never ends can be stopped. */
  async toggleTests(): Promise<void> {
    if (this.stopTests()) return log("The Tests were stopped.");
    const tester = this.newCompiler();
    const counts = { passed: 0, failed: 0 };
    this.tester = tester;
    part("test").textContent = "Stop Tests";
    tester.onTestResult = ({ name, failure }) => {
      counts[failure ? "failed" : "passed"] += 1;
      log(failure ? `FAILED ${name}\n${failure}` : `ok     ${name}`, failure ? "error" : "");
    };
    await tester.call("test").finally(() => this.stopTests());
    log(`${counts.passed} passed, ${counts.failed} failed`, counts.failed > 0 ? "error" : "good");
  }

  /** Says whether any were running. */
  private stopTests(): boolean {
    const { tester } = this;
    tester?.stop();
    this.tester = undefined;
    part("test").textContent = "Run Tests";
    return tester !== undefined;
  }
}
