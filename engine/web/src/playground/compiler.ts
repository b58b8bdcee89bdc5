import type { Files } from "./files";
import type { TestResult } from "./protocol";
import { versioned } from "./version";
import type { Methods } from "./worker";

type Reply = { id: number; value?: unknown; error?: string; hasCrashed?: boolean; result?: TestResult };

/** A worker with a project in it. It answers in the order of the calls, and no more once it is stopped. */
export class Compiler {
  onTestResult: (result: TestResult) => void = () => {};
  /** It cannot be used any more. */
  hasCrashed = false;
  private readonly worker = new Worker(versioned("worker.js"));
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private calls = 0;

  constructor(code: WebAssembly.Module, files: Files) {
    this.worker.onmessage = ({ data: reply }: MessageEvent<Reply>) => {
      if (reply.result) this.onTestResult(reply.result);
      this.hasCrashed ||= reply.hasCrashed ?? false;
      this.waiting.get(reply.id)?.(reply);
      this.waiting.delete(reply.id);
    };
    this.call("start", code);
    this.call("write", [...files]);
  }

  call<Name extends keyof Methods>(
    method: Name,
    ...args: Parameters<Methods[Name]>
  ): Promise<Awaited<ReturnType<Methods[Name]>>> {
    this.calls += 1;
    this.worker.postMessage({ id: this.calls, method, args });
    return new Promise((resolve, reject) => {
      this.waiting.set(this.calls, ({ value, error }) => (error ? reject(new Error(error)) : resolve(value as never)));
    });
  }

  stop(): void {
    this.worker.terminate();
  }
}
