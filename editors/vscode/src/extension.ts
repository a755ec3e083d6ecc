// Starts `rung lsp` for the files of the language.

import { type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

export async function activate(context: ExtensionContext): Promise<void> {
  const command = workspace.getConfiguration("rung").get<string>("path", "rung");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "rung" }));
  const client = new LanguageClient("rung", "rung", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
    context.subscriptions.push(client);
  } catch {
    void window.showErrorMessage(`Cannot start \`${command} lsp\`. Install rung, or give its path in the setting rung.path.`);
  }
}
