// What the language server answers, as far as the playground reads it.

export type Position = { line: number; character: number };
export type Range = { start: Position; end: Position };
export type TextEdit = { range: Range; newText: string };

export const ERROR = 1;

export type Problem = {
  file: string | null;
  range: Range;
  severity: number;
  message: string;
  rendered: string;
  fix: TextEdit[];
};
export type CompletionItem = {
  label: string;
  filterText?: string;
  detail?: string;
  documentation?: string;
  textEdit?: TextEdit;
};
export type Completions = { items: CompletionItem[] } | null;
export type Hover = { contents: { value: string }; range: Range } | null;
export type TestResult = { name: string; failure?: string };
