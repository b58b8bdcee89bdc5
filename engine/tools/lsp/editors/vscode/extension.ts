import { DebugAdapterExecutable, debug, type ExtensionContext, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

const settings = () => workspace.getConfiguration("lindwurm");
const program = (): string => settings().get("path", "lindwurm");

export function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    debug.registerDebugAdapterDescriptorFactory("lindwurm", {
      createDebugAdapterDescriptor: (session) =>
        new DebugAdapterExecutable(program(), ["debug"], { cwd: session.workspaceFolder?.uri.fsPath }),
    }),
    // With no `launch.json` the configuration is empty.
    debug.registerDebugConfigurationProvider("lindwurm", {
      resolveDebugConfiguration: (folder, given) =>
        Object.assign({ type: "lindwurm", request: "launch", name: "Play", program: folder?.uri.fsPath }, given),
    }),
  );
  client = new LanguageClient(
    "lindwurm",
    "Lindwurm",
    { command: program(), args: ["lsp"] },
    {
      documentSelector: [...["kdl", "xlml", "wurm"].map((language) => ({ language })), { pattern: "**/*.yarn" }],
      initializationOptions: { game: settings().get("game"), mods: settings().get("mods") },
    },
  );
  return client.start();
}

export function deactivate(): Promise<void> | undefined {
  return client?.stop();
}
