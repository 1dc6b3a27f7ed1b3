// @ts-check
// Starts `dslc lsp`, and keeps it told of the open files and the settings.
"use strict";

const os = require("os");
const path = require("path");
const vscode = require("vscode");
const { Connection } = require("./connection.js");
const { plainPoint, registerProviders, selector, toDiagnostic } = require("./providers.js");

const { commands, languages, window, workspace } = vscode;

/** A server that keeps dying is left alone after so many starts, until the user asks for another. */
const MOST_STARTS = 4;

const capabilities = {
  workspace: { codeLens: { refreshSupport: true } },
  textDocument: {
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    publishDiagnostics: { relatedInformation: true },
  },
};

function program() {
  const given = workspace.getConfiguration("dslc").get("path", "") || "dslc";
  const folder = workspace.workspaceFolders?.[0].uri.fsPath ?? os.homedir();
  const expanded = given.replace(/^~(?=\/)/, () => os.homedir()).replace("${workspaceFolder}", () => folder);
  return expanded.includes("/") ? path.resolve(folder, expanded) : expanded;
}

function settings() {
  const all = workspace.getConfiguration("dslc");
  const keys = ["arch", "defines", "folders", "proveOnSave", "proveTimeout"];
  return Object.fromEntries(keys.map((key) => [key, all.get(key)]));
}

/** @param {readonly vscode.WorkspaceFolder[]} folders */
const plainFolders = (folders) => folders.map(({ uri, name }) => ({ uri: uri.toString(), name }));

class Client {
  constructor() {
    this.log = window.createOutputChannel("dslc");
    this.diagnostics = languages.createDiagnosticCollection("dslc");
    /** @type {vscode.EventEmitter<void>} */
    this.lensChanges = new vscode.EventEmitter();
    /** @type {Set<string>} The files that the server has been given. */
    this.opened = new Set();
    this.starts = 0;
    this.connection = this.start();
  }

  /** @returns {Connection} */
  start() {
    ++this.starts;
    this.connection = new Connection(program(), {
      onMessage: (method, params) => this.receive(method, params),
      onLog: (text) => this.log.append(text),
      onEnd: (reason, hasAnswered) => this.recover(reason, hasAnswered),
    });
    // The server takes messages in order, so nothing has to wait for this answer.
    this.connection.request("initialize", {
      processId: process.pid,
      workspaceFolders: plainFolders(workspace.workspaceFolders ?? []),
      capabilities,
      initializationOptions: settings(),
    });
    this.connection.notify("initialized", {});
    this.opened.clear();
    for (const document of workspace.textDocuments) this.open(document);
    return this.connection;
  }

  restart() {
    this.connection.stop();
    this.forget();
    this.starts = 0;
    this.start();
  }

  dispose() {
    this.connection.stop();
    for (const part of [this.log, this.diagnostics, this.lensChanges]) part.dispose();
  }

  forget() {
    this.diagnostics.clear();
    this.lensChanges.fire();
  }

  /**
   * @param {string} reason
   * @param {boolean} hasAnswered
   */
  async recover(reason, hasAnswered) {
    this.log.appendLine(`The server has ended: ${reason}`);
    this.forget();
    if (hasAnswered && this.starts < MOST_STARTS) return void this.start();
    const problem = hasAnswered ? "keeps ending" : "does not start";
    const choice = "Set dslc.path";
    if ((await window.showErrorMessage(`'${program()} lsp' ${problem}: ${reason}`, choice)) === choice)
      commands.executeCommand("workbench.action.openSettings", "dslc.path");
  }

  /**
   * @param {string} method
   * @param {any} params
   */
  receive(method, params) {
    if (method === "textDocument/publishDiagnostics")
      this.diagnostics.set(vscode.Uri.parse(params.uri), params.diagnostics.map(toDiagnostic));
    if (method === "workspace/codeLens/refresh") this.lensChanges.fire();
    if (method === "window/showMessage") window.showErrorMessage(params.message);
  }

  /** @param {vscode.TextDocument} document */
  open(document) {
    const uri = document.uri.toString();
    if (languages.match(selector, document) === 0 || this.opened.has(uri)) return;
    this.opened.add(uri);
    const textDocument = { uri, languageId: "dslc", version: document.version, text: document.getText() };
    this.connection.notify("textDocument/didOpen", { textDocument });
  }

  /**
   * @param {string} event
   * @param {vscode.TextDocument} document
   * @param {object} [more]
   */
  tell(event, document, more) {
    const textDocument = { uri: document.uri.toString(), version: document.version };
    if (this.opened.has(textDocument.uri)) this.connection.notify(`textDocument/${event}`, { textDocument, ...more });
  }

  /** @param {vscode.TextDocumentChangeEvent} event */
  change({ document, contentChanges }) {
    const changes = contentChanges.map(({ range, text }) => ({
      range: { start: plainPoint(range.start), end: plainPoint(range.end) },
      text,
    }));
    if (changes.length > 0) this.tell("didChange", document, { contentChanges: changes });
  }

  /** @param {vscode.TextDocument} document */
  close(document) {
    this.tell("didClose", document);
    this.opened.delete(document.uri.toString());
  }

  /** @param {vscode.ConfigurationChangeEvent} event */
  configure(event) {
    if (event.affectsConfiguration("dslc.path")) this.restart();
    else if (event.affectsConfiguration("dslc"))
      this.connection.notify("workspace/didChangeConfiguration", { settings: { dslc: settings() } });
  }
}

/** @param {vscode.ExtensionContext} context */
function activate(context) {
  const client = new Client();
  context.subscriptions.push(
    client,
    ...registerProviders((method, params) => client.connection.request(method, params), client.lensChanges.event),
    commands.registerCommand("dslc.restart", () => client.restart()),
    workspace.onDidOpenTextDocument((document) => client.open(document)),
    workspace.onDidChangeTextDocument((event) => client.change(event)),
    workspace.onDidSaveTextDocument((document) => client.tell("didSave", document)),
    workspace.onDidCloseTextDocument((document) => client.close(document)),
    workspace.onDidChangeConfiguration((event) => client.configure(event)),
    workspace.onDidChangeWorkspaceFolders(({ added, removed }) =>
      client.connection.notify("workspace/didChangeWorkspaceFolders", {
        event: { added: plainFolders(added), removed: plainFolders(removed) },
      }),
    ),
  );
}

module.exports = { activate };
