// The browser's side of appharness.js: a host that shows an App in a sandboxed frame.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

/** @type {AppBridge | undefined} */
let previous;

/**
 * Replaces any earlier App, and resolves when the new one is initialized.
 * @param {string} html
 * @param {(params: object) => Promise<any>} [callTool] left out by a host that does not pass calls on
 */
async function show(html, callTool) {
  await previous?.close();
  const bridge = new AppBridge(null, { name: "test-host", version: "1" }, callTool ? { serverTools: {} } : {}, { hostContext: { theme: "light" } });
  previous = bridge;
  Object.assign(globalThis, { bridge });
  const frame = document.createElement("iframe");
  frame.sandbox.add("allow-scripts");
  frame.style.cssText = "display: block; width: 100%; border: 0";
  document.body.style.margin = "0";
  document.body.replaceChildren(frame);
  const view = /** @type {Window} */ (frame.contentWindow);
  if (callTool) bridge.oncalltool = (params) => callTool(params);
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(view, view));
  frame.srcdoc = html;
  await initialized;
}

Object.assign(globalThis, { show });
