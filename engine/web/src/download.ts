/** Fetches a file, and tells how many bytes each part of it has. */
export async function download(
  url: string,
  count: (bytes: number) => void = () => {},
): Promise<Uint8Array<ArrayBuffer>> {
  if (location.protocol === "file:") {
    throw new Error("a browser runs this page only from a web server; try `python3 -m http.server` in its folder");
  }
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(`${url.split("?")[0]} cannot be loaded (${response.status})`);
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(part, controller) {
      count(part.length);
      controller.enqueue(part);
    },
  });
  return new Uint8Array(await new Response(response.body.pipeThrough(counter)).arrayBuffer());
}
