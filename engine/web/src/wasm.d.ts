// What the Rust crates export. The build puts wasm-bindgen's output in this module's place.
declare module "lindwurm-wasm" {
  type Page = import("./page/page").Page;
  type Bytes = Uint8Array<ArrayBuffer>;

  export default function load(from: {
    module_or_path: Response | BufferSource | WebAssembly.Module;
  }): Promise<unknown>;
  export function onMessage(listener: (text: string) => void): void;

  export class Game {
    constructor(pack: Bytes);
    storageKey(): string;
    replay(recording: Bytes): string;
    play(page: Page): void;
  }

  // Only the playground has the rest.

  export class Workspace {
    free(): void;
    write(file: string, bytes: Bytes | undefined): void;
    diagnostics(): string;
    complete(file: string, line: number, character: number): string;
    hover(file: string, line: number, character: number): string;
    test(tell: (name: string, failure: string | undefined) => void): void;
  }

  export class LiveGame {
    write(file: string, bytes: Bytes | undefined): void;
    play(page: Page): void;
  }

  export function exportForWeb(project: Bytes, wasm: Bytes, script: Bytes, licences: Bytes): Bytes;
}
