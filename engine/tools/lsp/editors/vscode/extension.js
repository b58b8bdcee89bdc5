const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const settings = workspace.getConfiguration("lindwurm");
  const server = { command: settings.get("path"), args: ["lsp"] };
  client = new LanguageClient("lindwurm", "Lindwurm", server, {
    documentSelector: ["kdl", "xlml", "wurm"].map((language) => ({ language })),
    initializationOptions: { game: settings.get("game"), mods: settings.get("mods") },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
