/** Strings among the children become text, and never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "style" | "innerHTML">> & { css?: string } = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const { css, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  if (css) made.style.cssText = css;
  made.append(...children);
  return made;
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
