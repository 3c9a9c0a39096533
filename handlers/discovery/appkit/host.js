// An App's side of the MCP Apps protocol: JSON-RPC with the parent window.

/**
 * @typedef {object} HostContext
 * @property {"light" | "dark"} [theme]
 * @property {{variables?: Record<string, string>}} [styles]
 */

/** @typedef {{isError?: boolean, structuredContent?: any, content?: {text?: string}[]}} ToolResult */

// An App's own calls are not read by a model, so they can be large.
const MAX_BYTES = 256 * 1024;

class Host {
  /** Whether the host passes an App's calls on to the server. */
  callsTools = false;
  #lastId = 0;
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  #waiting = new Map();
  /** @type {Record<string, (params: any) => void>} */
  #listeners = {};

  /** @param {Record<string, (params: any) => void>} listeners by notification, and for ui/resource-teardown */
  async connect(listeners) {
    this.#listeners = { ...listeners, "ui/notifications/host-context-changed": applyContext };
    addEventListener("message", ({ source, data }) => {
      if (source === parent && data?.jsonrpc === "2.0") this.#receive(data);
    });
    const { hostContext, hostCapabilities } = await this.#request("ui/initialize", {
      protocolVersion: "2026-01-26",
      appInfo: { name: `ForgeMCP ${document.title}`, version: "1" },
      appCapabilities: {},
    });
    this.callsTools = Boolean(hostCapabilities?.serverTools);
    applyContext(hostContext ?? {});
    this.#send({ method: "ui/notifications/initialized", params: {} });
    new ResizeObserver(() => {
      const height = Math.ceil(document.body.getBoundingClientRect().height);
      this.#send({ method: "ui/notifications/size-changed", params: { height } });
    }).observe(document.body);
  }

  /**
   * Returns a tool's result, or throws its error.
   * @param {string} name
   * @param {object} args
   */
  async call(name, args) {
    return contentOf(await this.#request("tools/call", { name, arguments: args }));
  }

  /**
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  #request(method, params) {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, { resolve, reject });
      setTimeout(() => reject(new Error("The host did not answer.")), 60_000);
      this.#send({ id, method, params });
    }).finally(() => this.#waiting.delete(id));
  }

  /** @param {{id?: number, method?: string, params?: object, result?: object, error?: {message: string}}} message */
  #receive({ id, method, params, result, error }) {
    if (id === undefined) {
      this.#listeners[String(method)]?.(params ?? {});
    } else if (method === "ping" || method === "ui/resource-teardown") {
      this.#listeners[method]?.(params ?? {});
      this.#send({ id, result: {} });
    } else if (method) {
      this.#send({ id, error: { code: -32601, message: "Method not found" } });
    } else if (error) {
      this.#waiting.get(id)?.reject(new Error(error.message));
    } else {
      this.#waiting.get(id)?.resolve(result);
    }
  }

  /** @param {object} message */
  #send(message) {
    // A sandboxed page cannot know its host's origin.
    parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  }
}

const host = new Host();

/**
 * Returns the structured content of a result, or throws its error.
 * @param {ToolResult} result
 */
function contentOf({ isError, structuredContent, content }) {
  if (isError || !structuredContent) throw new Error(content?.[0]?.text ?? "The host sent no result.");
  return structuredContent;
}

/** @param {unknown} error */
function messageOf(error) {
  return /** @type {Error} */ (error).message;
}

/** @param {HostContext} context only what has changed */
function applyContext({ theme, styles }) {
  const { style } = document.documentElement;
  if (theme) style.colorScheme = theme;
  for (const [variable, value] of Object.entries(styles?.variables ?? {})) {
    if (variable.startsWith("--") && value) style.setProperty(variable, value);
  }
}
