// A user's session in project/. It is an extension too, and asks VS Code what dslc's extension has given it.
"use strict";

const assert = require("assert");
const fs = require("fs");
const vscode = require("vscode");

/** @param {() => unknown} holds */
async function until(holds) {
  for (let tries = 0; !(await holds()); ++tries) {
    assert(tries < 1000, `never: ${holds}`);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

/** @param {string} folder */
async function session(folder) {
  const uri = vscode.Uri.file(`${folder}/reverse.dsl`);
  const { document } = await vscode.window.showTextDocument(uri);
  /** @type {(command: string, ...rest: unknown[]) => Promise<any>} */
  const ask = async (command, ...rest) => vscode.commands.executeCommand(`vscode.${command}`, uri, ...rest);
  /** @param {string} text */
  const after = (text) => document.positionAt(document.getText().indexOf(text) + text.length);
  /** @type {(old: string, text: string) => Promise<boolean>} */
  const replace = async (old, text) => {
    const edit = new vscode.WorkspaceEdit();
    edit.replace(uri, new vscode.Range(after(old).translate(0, -old.length), after(old)), text);
    return vscode.workspace.applyEdit(edit);
  };
  const lens = async () => (await ask("executeCodeLensProvider"))[0]?.command.title ?? "";
  const codes = () => vscode.languages.getDiagnostics(uri).map(({ code }) => code).join();
  /** @type {(key: string, value: unknown) => Thenable<void>} */
  const configure = (key, value) => vscode.workspace.getConfiguration("dslc").update(key, value);

  await until(async () => (await lens()) === "256 shared bytes");
  const size = after("tile[SI");
  assert.match((await ask("executeHoverProvider", size))[0].contents[0].value, /i32 = 64[^]*The threads of a block/);
  assert.match((await ask("executeDefinitionProvider", size))[0].uri.path, /sizes\.dsl$/);
  assert.equal((await ask("executeReferenceProvider", size)).length, 5);
  assert.equal((await ask("executeDocumentHighlights", size)).length, 4);
  const [kernel] = await ask("executeDocumentSymbolProvider");
  assert.deepEqual([kernel.kind, kernel.children[0].name], [vscode.SymbolKind.Function, "tile"]);
  const { items: paths } = await ask("executeCompletionItemProvider", after('import "'), '"');
  assert.deepEqual(paths.map((/** @type {any} */ item) => item.label), ["sizes.dsl", "std/"]);

  await replace("sync();", "min(1, pair.");
  await until(() => codes().includes("syntax"));
  const { items } = await ask("executeCompletionItemProvider", after("pair."), ".");
  assert.deepEqual([items.length, items[0].label, items[0].kind], [2, "first", vscode.CompletionItemKind.Field]);
  const help = await ask("executeSignatureHelpProvider", after("pair."));
  assert.deepEqual([help.signatures[0].label, help.activeParameter], ["min(a, b)", 1]);
  await replace("min(1, pair.", "sync();");
  await until(() => codes() === "");

  await assert.rejects(ask("prepareRename", after("syn")), /built in/);
  await assert.rejects(ask("executeDocumentRenameProvider", size, "Pair"), /already declared/);
  await vscode.workspace.applyEdit(await ask("executeDocumentRenameProvider", size, "COUNT"));
  assert(document.getText().includes("/* 😀 */ shared f32 tile[COUNT];"));
  await vscode.workspace.saveAll();
  await until(async () => (await lens()).includes("proved, for every launch"));

  await configure("defines", { COUNT: 32 });
  await until(async () => (await lens()) === "128 shared bytes");
  await configure("path", "./missing");
  await until(async () => (await lens()) === "");
  await configure("path", undefined);
  await until(async () => (await lens()) === "128 shared bytes");

  await replace("sync();", "");
  await document.save();
  await until(async () => (await lens()).includes("refuted") && codes() !== "");
  assert.equal(vscode.languages.getDiagnostics(uri)[0].severity, vscode.DiagnosticSeverity.Error);
}

exports.activate = async () => {
  const folder = vscode.workspace.workspaceFolders?.[0].uri.fsPath ?? "";
  const outcome = await session(folder).then(() => "all steps passed", (error) => error.stack);
  fs.writeFileSync(`${folder}/outcome.new`, outcome);
  fs.renameSync(`${folder}/outcome.new`, `${folder}/outcome`);
};
