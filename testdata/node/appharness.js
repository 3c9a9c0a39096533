// Runs a test of an App in headless Chromium, inside the official host bridge,
// with the real server's resource and results. Such a test is started as
//
//   node TEST.js SERVER CHROMIUM SCRATCH_FOLDER [SCREENSHOT_FOLDER]
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { chromium } from "playwright-core";
import { build } from "rolldown";

/** @typedef {{name: string, arguments: Record<string, unknown>}} ToolCall */

const [server, executablePath, scratch, screenshots] = process.argv.slice(2);
const MIME = "text/html;profile=mcp-app";

export const workspace = path.join(scratch, "project");
export const env = {
  PATH: String(process.env.PATH),
  HOME: scratch,
  GIT_CONFIG_NOSYSTEM: "1",
  FORGEMCP_CONFIG_DIR: `${scratch}/config`,
  FORGEMCP_STATE_DIR: `${scratch}/state`,
};

/** @param {Record<string, string>} files */
export function write(files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(workspace, name)), { recursive: true });
    fs.writeFileSync(path.join(workspace, name), text);
  }
}

/**
 * Checks how the server offers a tool's App, and returns its page.
 * @param {Client} client
 * @param {string} tool
 * @param {string} uri
 */
async function readApp(client, tool, uri) {
  const { tools } = await client.listTools();
  assert.deepEqual(tools.find(({ name }) => name === tool)?._meta, { ui: { resourceUri: uri, visibility: ["model", "app"] } });
  const [resource] = (await client.readResource({ uri })).contents;
  assert("text" in resource);
  assert.equal(resource.mimeType, MIME);
  assert.deepEqual(resource._meta, {
    ui: { csp: { connectDomains: [], resourceDomains: [], frameDomains: [], baseUriDomains: [] }, prefersBorder: true },
  });
  assert.doesNotMatch(resource.text, /innerHTML|outerHTML|insertAdjacentHTML|https?:/);
  return resource.text;
}

/**
 * @param {Client} client
 * @param {import("playwright-core").Page} page
 * @param {string} tool
 * @param {string} html
 */
async function startHost(client, page, tool, html) {
  const bundle = await build({ input: path.join(import.meta.dirname, "apphost.js"), platform: "browser", write: false, output: { format: "iife" } });
  await page.addScriptTag({ content: bundle.output[0].code });
  const app = page.frameLocator("iframe");
  /** @type {(method: string, params: object) => Promise<unknown>} */
  const tell = (method, params) => page.evaluate(`bridge.${method}(${JSON.stringify(params)})`);
  /** @type {((call: ToolCall) => Promise<unknown>) | undefined} */
  let answer;
  await page.exposeFunction("callTool", (/** @type {ToolCall} */ call) => answer?.(call));
  return {
    client,
    page,
    app,
    tell,
    /** @param {typeof answer} callTool answers the App's calls; without it, the host says that it cannot */
    open: async (callTool) => {
      answer = callTool;
      await page.evaluate(`show(${JSON.stringify(html)}, ${callTool ? "callTool" : "undefined"})`);
    },
    /** @param {string | RegExp} text */
    shows: (text) => app.getByText(text, { exact: true }).waitFor(),
    /** @param {Record<string, unknown>} args */
    modelCalls: async (args) => {
      await tell("sendToolInput", { arguments: args });
      await tell("sendToolResult", await client.callTool({ name: tool, arguments: args }));
    },
    /** @param {string} name */
    screenshot: async (name) => {
      if (!screenshots) return;
      await page.waitForTimeout(500); // for the frame to take the App's height
      await page.locator("iframe").screenshot({ path: path.join(screenshots, `${tool}-${name}.png`) });
    },
  };
}

/**
 * Fails if the test does, or if the App makes a request or has an error.
 * @param {{tool: string, uri: string, flags: string[]}} options the tool that has the App, and the server's flags
 * @param {(host: Awaited<ReturnType<typeof startHost>>) => Promise<void>} test
 */
export async function testApp({ tool, uri, flags }, test) {
  fs.mkdirSync(workspace, { recursive: true });
  const client = new Client({ name: "app-host", version: "1" }, { capabilities: { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [MIME] } } } });
  await client.connect(new StdioClientTransport({ command: server, args: ["--workspace", workspace, ...flags], env }));
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 640, height: 800 }, offline: true });
    page.setDefaultTimeout(60_000);
    /** @type {string[]} */
    const unexpected = [];
    page.on("request", (request) => unexpected.push(request.url()));
    page.on("pageerror", (error) => unexpected.push(error.message));
    page.on("console", (message) => message.type() === "error" && unexpected.push(message.text()));
    await test(await startHost(client, page, tool, await readApp(client, tool, uri)));
    assert.deepEqual(unexpected, []);
  } finally {
    await Promise.all([browser.close(), client.close()]);
  }
}
