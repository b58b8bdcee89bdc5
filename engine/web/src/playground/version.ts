const { search } = new URL((document.currentScript as HTMLScriptElement).src);

/** With the build's hash, which the page's script was loaded under, so that a browser never mixes two versions. */
export function versioned(file: string): string {
  return file + search;
}
