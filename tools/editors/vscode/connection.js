// @ts-check
// Requests and notifications, to and from a `dslc lsp` process.
"use strict";

const { spawn } = require("child_process");

/**
 * @typedef {object} Listener
 * @property {(method: string, params: any) => void} onMessage A notification, or a request that needs no result.
 * @property {(text: string) => void} onLog
 * @property {(reason: string, hasAnswered: boolean) => void} onEnd Called once, unless `stop` comes first.
 */

class Connection {
  /**
   * @param {string} program
   * @param {Listener} listener
   */
  constructor(program, listener) {
    this.listener = listener;
    this.hasEnded = false;
    this.hasAnswered = false;
    this.count = 0;
    /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
    this.waiting = new Map();
    this.unread = Buffer.alloc(0);
    this.process = spawn(program, ["lsp"]);
    this.process.on("error", (error) => this.end(error.message));
    this.process.on("close", (status, signal) => this.end(signal ?? `exit status ${status}`));
    this.process.stdin.on("error", () => {}); // The process has ended, which is told above.
    this.process.stdout.on("data", (data) => this.read(data));
    this.process.stderr.on("data", (data) => listener.onLog(data.toString()));
  }

  /**
   * The result is null if the server ends first.
   * @param {string} method
   * @param {object} [params]
   * @returns {Promise<any>}
   */
  request(method, params) {
    if (this.hasEnded) return Promise.resolve(null);
    const id = ++this.count;
    this.send({ id, method, params });
    return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
  }

  /**
   * @param {string} method
   * @param {object} [params]
   */
  notify(method, params) {
    this.send({ method, params });
  }

  stop() {
    this.send({ id: ++this.count, method: "shutdown" });
    this.notify("exit");
    this.process.stdin.end();
    this.abandon();
    setTimeout(() => this.process.kill(), 2000).unref();
  }

  /**
   * @private
   * @param {object} message
   */
  send(message) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    if (!this.hasEnded) this.process.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  /**
   * @private
   * @param {Buffer} data
   */
  read(data) {
    this.unread = Buffer.concat([this.unread, data]);
    while (!this.hasEnded) {
      const start = this.unread.indexOf("\r\n\r\n") + 4;
      const length = /Content-Length: (\d+)/.exec(this.unread.toString("latin1", 0, start));
      const end = start + Number(length?.[1]);
      if (start < 4 || !length || this.unread.length < end) return;
      const body = this.unread.toString("utf8", start, end);
      this.unread = this.unread.subarray(end);
      this.receive(JSON.parse(body));
    }
  }

  /**
   * @private
   * @param {any} message
   */
  receive(message) {
    if (message.method) {
      if ("id" in message) this.send({ id: message.id, result: null });
      return this.listener.onMessage(message.method, message.params);
    }
    this.hasAnswered = true;
    const asker = this.waiting.get(message.id);
    this.waiting.delete(message.id);
    if (message.error) asker?.reject(new Error(message.error.message));
    else asker?.resolve(message.result);
  }

  /**
   * @private
   * @param {string} reason
   */
  end(reason) {
    if (this.hasEnded) return;
    this.abandon();
    this.listener.onEnd(reason, this.hasAnswered);
  }

  /** @private */
  abandon() {
    this.hasEnded = true;
    for (const asker of this.waiting.values()) asker.resolve(null);
    this.waiting.clear();
  }
}

module.exports = { Connection };
