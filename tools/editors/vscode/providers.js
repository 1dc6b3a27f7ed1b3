// @ts-check
// VS Code's questions as the protocol's, and the answers as VS Code's objects. The protocol numbers its kinds
// from 1, and VS Code the same kinds from 0.
"use strict";

const vscode = require("vscode");

/** @typedef {{line: number, character: number}} Point */
/** @typedef {{start: Point, end: Point}} Range */
/** @typedef {(method: string, params: object) => Promise<any>} Request */

/** Not the old versions that a diff shows, which have other schemes. */
const selector = ["file", "untitled"].map((scheme) => ({ language: "dslc", scheme }));

/** @param {Point} point */
const plainPoint = ({ line, character }) => ({ line, character });

/** @param {Range} range */
const toRange = ({ start, end }) => new vscode.Range(start.line, start.character, end.line, end.character);

/** @param {{uri: string, range: Range}} location */
const toLocation = ({ uri, range }) => new vscode.Location(vscode.Uri.parse(uri), toRange(range));

/** @param {{range: Range, newText: string}} edit */
const toEdit = ({ range, newText }) => new vscode.TextEdit(toRange(range), newText);

/** @param {{value: string} | undefined} markup */
const toMarkdown = (markup) => new vscode.MarkdownString(markup?.value);

/** @param {any} found */
function toDiagnostic(found) {
  const diagnostic = new vscode.Diagnostic(toRange(found.range), found.message, found.severity - 1);
  diagnostic.code = found.code;
  diagnostic.source = found.source;
  diagnostic.relatedInformation = found.relatedInformation?.map(
    (/** @type {any} */ note) => new vscode.DiagnosticRelatedInformation(toLocation(note.location), note.message),
  );
  return diagnostic;
}

/** @param {any} found */
function toCompletion(found) {
  const item = new vscode.CompletionItem(found.label, found.kind - 1);
  item.sortText = found.sortText;
  item.detail = found.detail;
  item.documentation = found.documentation && toMarkdown(found.documentation);
  item.range = found.textEdit && toRange(found.textEdit.range);
  item.additionalTextEdits = found.additionalTextEdits?.map(toEdit);
  if (found.label.endsWith("/")) item.command = { title: "Go on", command: "editor.action.triggerSuggest" };
  return item;
}

/** @param {any} found */
function toSignatureHelp(found) {
  const help = new vscode.SignatureHelp();
  help.activeSignature = found.activeSignature;
  help.activeParameter = found.activeParameter;
  for (const form of found.signatures) {
    const signature = new vscode.SignatureInformation(form.label, toMarkdown(form.documentation));
    signature.activeParameter = form.activeParameter;
    for (const { label } of form.parameters) signature.parameters.push(new vscode.ParameterInformation(label));
    help.signatures.push(signature);
  }
  return help;
}

/** @param {any} found */
function toSymbol(found) {
  const { name, detail, kind, range, selectionRange } = found;
  const symbol = new vscode.DocumentSymbol(name, detail, kind - 1, toRange(range), toRange(selectionRange));
  symbol.children = found.children.map(toSymbol);
  return symbol;
}

/** @param {{changes: Record<string, any[]>}} found */
function toWorkspaceEdit({ changes }) {
  const edit = new vscode.WorkspaceEdit();
  for (const [uri, edits] of Object.entries(changes)) edit.set(vscode.Uri.parse(uri), edits.map(toEdit));
  return edit;
}

/**
 * @param {Request} request
 * @param {vscode.Event<void>} onDidChangeCodeLenses
 * @returns {vscode.Disposable[]}
 */
function registerProviders(request, onDidChangeCodeLenses) {
  /**
   * @template T
   * @param {string} method
   * @param {(found: any) => T} convert Is given each item of a list.
   * @param {vscode.TextDocument} document
   * @param {vscode.Position} [position]
   * @param {object} [more]
   * @returns {Promise<any>}
   */
  async function ask(method, convert, document, position, more) {
    const textDocument = { uri: document.uri.toString() };
    const params = { textDocument, position: position && plainPoint(position), ...more };
    const found = await request(`textDocument/${method}`, params);
    return Array.isArray(found) ? found.map(convert) : found && convert(found);
  }

  const { languages } = vscode;
  return [
    languages.registerDefinitionProvider(selector, {
      provideDefinition: (document, position) => ask("definition", toLocation, document, position),
    }),
    languages.registerReferenceProvider(selector, {
      provideReferences: (document, position, context) =>
        ask("references", toLocation, document, position, { context }),
    }),
    languages.registerDocumentHighlightProvider(selector, {
      provideDocumentHighlights: (document, position) =>
        ask("documentHighlight", (one) => new vscode.DocumentHighlight(toRange(one.range)), document, position),
    }),
    languages.registerHoverProvider(selector, {
      provideHover: (document, position) =>
        ask("hover", (one) => new vscode.Hover(toMarkdown(one.contents), toRange(one.range)), document, position),
    }),
    languages.registerCompletionItemProvider(
      selector,
      {
        provideCompletionItems: (document, position, _token, { triggerCharacter }) =>
          ask("completion", toCompletion, document, position, { context: { triggerCharacter } }),
      },
      ...'.>:"/',
    ),
    languages.registerSignatureHelpProvider(
      selector,
      { provideSignatureHelp: (document, position) => ask("signatureHelp", toSignatureHelp, document, position) },
      ..."(,",
    ),
    languages.registerRenameProvider(selector, {
      prepareRename: (document, position) => ask("prepareRename", (one) => toRange(one.range), document, position),
      provideRenameEdits: (document, position, newName) =>
        ask("rename", toWorkspaceEdit, document, position, { newName }),
    }),
    languages.registerDocumentSymbolProvider(selector, {
      provideDocumentSymbols: (document) => ask("documentSymbol", toSymbol, document),
    }),
    languages.registerCodeLensProvider(selector, {
      onDidChangeCodeLenses,
      provideCodeLenses: (document) =>
        ask("codeLens", (one) => new vscode.CodeLens(toRange(one.range), one.command), document),
    }),
  ];
}

module.exports = { plainPoint, registerProviders, selector, toDiagnostic };
