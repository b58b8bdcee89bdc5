// The playground's page: which project is open, and what the buttons do.

import { element } from "../dom";
import { download } from "../download";
import { dropped, read } from "./dropping";
import { bytesOf, fromLink, isLink, isPlainPath, toLink, unzip, zip } from "./files";
import { attempt, log, offer, part } from "./panels";
import { Project } from "./projects";
import { versioned } from "./version";
import { Workbench } from "./workbench";

/** `lesson` is HTML that the build has made of the tutorial. */
export type Sample = { id: string; name: string; lesson?: string };
export type Catalogue = { samples: Sample[]; wasmBytes: number };

declare const CATALOGUE: Catalogue;

const chooser = part<HTMLSelectElement>("project");

/** With no such sample, the first. */
async function sample(id?: string): Promise<Project> {
  const {
    name,
    id: found,
    lesson,
  } = CATALOGUE.samples.find((sample) => sample.id === id) ?? (CATALOGUE.samples[0] as Sample);
  return Project.fresh(name, unzip(await download(versioned(`samples/${found}.zip`))), lesson && found);
}

/** The link is taken out of the address, so that a reload does not bring it back over the visitor's edits. */
function takeLink(): Project | undefined {
  const { hash } = location;
  if (!isLink(hash)) return undefined;
  history.replaceState(null, "", location.pathname);
  let project: Project | undefined;
  attempt("This link is damaged or cut short", () => {
    project = Project.fresh("Shared game", fromLink(hash));
  });
  return project;
}

async function ownOrSample(): Promise<Project> {
  const [last] = await Project.titles().catch(() => []);
  return last ? Project.load(last) : sample();
}

async function showChoice({ title, isStored }: Project): Promise<void> {
  const own = (await Project.titles().catch(() => [])).map(
    ({ id, name, changed }) => new Option(`${name} · ${new Date(changed).toLocaleString()}`, id),
  );
  const samples = (hasLesson: boolean) =>
    CATALOGUE.samples.filter(({ lesson }) => !!lesson === hasLesson).map(({ id, name }) => new Option(name, id));
  chooser.replaceChildren(
    ...(isStored ? [] : [new Option(`${title.name} · not edited`, title.id)]),
    element("optgroup", { label: "Your work" }, ...own),
    element("optgroup", { label: "Games" }, ...samples(false)),
    element("optgroup", { label: "Tutorial" }, ...samples(true)),
  );
  chooser.value = title.id;
}

function showProject(project: Project): void {
  const lesson = CATALOGUE.samples.find(({ id }) => id === project.title.step)?.lesson;
  part("lesson").innerHTML = lesson ?? "";
  part("lesson").hidden = !lesson;
  showChoice(project);
}

function open(bench: Workbench, project: Project): void {
  bench.open(project);
  showProject(project);
}

/** One archive is a project of its own. Other files join the open one. */
async function add(bench: Workbench, files: [string, File][]): Promise<void> {
  const added = await read(files);
  const [first] = added;
  if (!first) return;
  if (added.length === 1 && /\.zip$/i.test(first[0]))
    return open(bench, Project.fresh(first[0].slice(0, -4), unzip(first[1])));
  const replaced = added.map(([path]) => path).filter((path) => bench.project.files.has(path));
  if (replaced.length > 0 && !confirm(`Replace ${replaced.slice(0, 10).join(", ")}?`)) return;
  bench.put(added);
  log(
    `Added ${added
      .slice(0, 10)
      .map(([path]) => `"${path}"`)
      .join(", ")}${added.length > 10 ? " and more" : ""}.`,
  );
}

function askForPath(bench: Workbench, offered: string): string | undefined {
  const path = prompt("The file's name", offered)?.trim();
  if (path && !isPlainPath(path)) throw new Error(`${JSON.stringify(path)} is no name for a project's file`);
  if (path && bench.project.files.has(path)) throw new Error(`there is a file ${path} already`);
  return path;
}

function fileName(bench: Workbench): string {
  return (
    bench.project.title.name
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-") ?? "game"
  );
}

const BUTTONS: Record<string, (bench: Workbench) => unknown> = {
  restart: (bench) => bench.stage.restart(),
  test: (bench) => bench.toggleTests(),
  async share(bench) {
    const link = location.origin + location.pathname + toLink(bench.project.files);
    part<HTMLInputElement>("link").value = link;
    part<HTMLDialogElement>("sharing").showModal();
    part<HTMLInputElement>("link").select();
  },
  download: (bench) => offer(`${fileName(bench)}.zip`, zip(bench.project.files)),
  async export(bench) {
    const [name, project] = [`${fileName(bench)}-web.zip`, zip(bench.project.files)];
    const [wasm, script, licences] = await Promise.all([
      download(versioned("player/player.wasm")),
      download(versioned("player/player.js")),
      download(versioned("player/licences.txt")),
    ]);
    const compiler = bench.newCompiler();
    offer(name, await compiler.call("exportForWeb", project, wasm, script, licences).finally(() => compiler.stop()));
  },
  async forget(bench) {
    if (!confirm(`Delete "${bench.project.title.name}" from this browser?`)) return;
    await bench.project.delete();
    open(bench, await ownOrSample());
  },
  create(bench) {
    const path = askForPath(bench, "new.kdl");
    if (!path) return;
    bench.put([[path, bytesOf("")]]);
    bench.openFile(path);
  },
  upload: () => part("picker").click(),
  rename(bench) {
    const { path: old = "" } = bench;
    const path = askForPath(bench, old);
    if (!path) return;
    bench.put([
      [path, bench.project.files.get(old)],
      [old, undefined],
    ]);
    bench.openFile(path);
  },
  remove: (bench) => bench.path && confirm(`Remove ${bench.path}?`) && bench.put([[bench.path, undefined]]),
};

function listen(bench: Workbench): void {
  for (const [id, act] of Object.entries(BUTTONS))
    part(id).onclick = () => attempt(part(id).textContent ?? id, () => act(bench));
  bench.onStored = () => showChoice(bench.project);
  chooser.onchange = () =>
    attempt("It cannot be opened", async () => {
      const { value } = chooser;
      const own = (await Project.titles().catch(() => [])).find(({ id }) => id === value);
      open(bench, await (own ? Project.load(own) : sample(value)));
    });
  const picker = part<HTMLInputElement>("picker");
  picker.onchange = async () => {
    await attempt("Nothing is added", () =>
      add(
        bench,
        Array.from(picker.files ?? [], (file) => [file.name, file]),
      ),
    );
    picker.value = "";
  };
  addEventListener("dragover", (event) => event.preventDefault());
  const takeDrop = (event: DragEvent): void => {
    const transfer = event.dataTransfer;
    if (!transfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    attempt("Nothing is added", async () => add(bench, await dropped(transfer)));
  };
  addEventListener("drop", takeDrop, { capture: true });
  addEventListener("hashchange", () => {
    const shared = takeLink();
    if (shared) open(bench, shared);
  });
}

attempt("The playground cannot start", async () => {
  const bar = part<HTMLProgressElement>("loading");
  const count = (bytes: number): void => {
    bar.value += bytes / CATALOGUE.wasmBytes;
  };
  const [wasm, project] = await Promise.all([
    download(versioned("playground.wasm"), count),
    takeLink() ?? ownOrSample(),
  ]);
  listen(new Workbench(await WebAssembly.compile(wasm), wasm, project));
  showProject(project);
  bar.remove();
});
