// Tests the Activity App; see appharness.js.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { env, testApp, workspace, write } from "./appharness.js";

const HOSTILE = `<img src=x onerror=alert(1)>"'</script><script>alert(2)</script>\u202egpj.exe`;
const SPELLED_OUT = HOSTILE.replace("\u202e", "\\u202e");
const LIST_INTERVAL = 2000;

write({ "src/box.cpp": "int area = w + h;\n", "src/box.h": "", "lib/a.txt": "", "hostile.txt": `${HOSTILE}\n` });

/**
 * A shell command that waits until the test writes a file.
 * @param {string} name
 */
const waitFor = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;

const options = { tool: "activity__list", uri: "ui://forgemcp/activity", flags: ["--toolsets=workspace,exec,workspaces,activity", "--allow-elevated"] };
await testApp(options, async ({ client, page, app, open, tell, shows, modelCalls, screenshot }) => {
  /** @type {(name: string, args?: Record<string, unknown>) => Promise<any>} */
  const call = async (name, args = {}) => (await client.callTool({ name, arguments: args })).structuredContent;
  /** @type {import("./appharness.js").ToolCall[]} */
  const asked = [];
  /** @type {() => Promise<void> | void} runs before a reply is passed to the App */
  let beforeReply = () => {};
  /** @type {Promise<unknown>} */
  let lastAnswer = Promise.resolve();
  /** @param {import("./appharness.js").ToolCall} request */
  const proxy = async (request) => {
    asked.push(request);
    const result = await (lastAnswer = client.callTool(request));
    await beforeReply();
    return result;
  };

  // The test moves the page's clock, so that it need not wait for polls.
  await page.clock.install();
  const skipInterval = async () => {
    await lastAnswer; // or a slow server would seem to have timed out
    await page.clock.fastForward(LIST_INTERVAL);
  };
  /** @param {() => Promise<boolean> | boolean} holds */
  const pollUntil = async (holds) => {
    for (const deadline = Date.now() + 60_000; !(await holds()); await page.waitForTimeout(30)) {
      assert(Date.now() < deadline, `never true: ${holds}\n${await app.locator("main").innerText()}`);
      await skipInterval();
    }
  };
  /** @param {string | RegExp} text */
  const comesToShow = (text) => pollUntil(async () => (await app.getByText(text, { exact: true }).count()) > 0);
  /** @param {number} intervals */
  const callsDuring = async (intervals) => {
    const before = asked.length;
    for (let i = 0; i < intervals; i++) {
      await skipInterval();
      await page.waitForTimeout(40);
    }
    return asked.length - before;
  };
  const frame = () => page.frames()[1];
  const rows = app.locator("details");
  const detail = app.locator("details[open]");
  /** @param {string} name */
  const button = (name) => app.getByRole("button", { name });
  /** @type {(name: string, text: string) => Promise<void>} */
  const filter = async (name, text) => {
    await app.getByLabel(name).fill(text);
    await page.keyboard.press("Enter");
  };

  await call("workspace__search", { query: "area", path: "src" });
  await call("workspace__read_text", { path: "src/boxes.cpp" });
  await call("workspace__read_text", { path: "src/box.cpp" });
  await call("workspace__replace_text", { path: "src/box.cpp", old_text: "w + h", new_text: "w * h" });
  const report = "[1/2] Building src/box.cpp\\n[2/2] Linking box_test\\nbox_test.cpp:12: expected 6, got 5\\n1 of 3 tests failed\\n";
  const failed = await call("process__run", { shell_command: `printf '${report}'; exit 1` });

  // A host that passes no calls on still has the first result.
  await open(undefined);
  await modelCalls({ limit: 2 });
  await shows(/^Showing 2 of 5 calls. This host does not/);
  await rows.first().click();
  await shows(new RegExp(failed.job_id));
  assert(await app.getByLabel("Tool").isDisabled());
  assert.equal(await app.getByRole("button").count(), 0);
  await screenshot("snapshot");

  // The filters begin as the model's arguments, and hold for the polls.
  await open(proxy);
  await modelCalls({ tool: "workspace", outcome: "file_not_found", file: "src", since: "1h" });
  await shows("1 matching call.");
  const fields = await Promise.all(["Tool", "Outcome", "Path", "Since"].map((name) => app.getByLabel(name).inputValue()));
  assert.deepEqual(fields, ["workspace", "file_not_found", "src", "1h"]);
  await call("workspace__read_text", { path: "src/circle.cpp" });
  await comesToShow("2 matching calls.");
  await filter("Since", "lately");
  await shows(/^invalid_arguments: since is "lately"/);
  await screenshot("error");
  await button("Clear filters").press("Enter");
  await shows("6 calls.");
  assert.equal(await app.getByRole("alert").count(), 0);

  // A job's output, by keyboard alone.
  for (let i = 0; i < 5; i++) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await shows("box_test.cpp:12: expected 6, got 5");
  const script = `${waitFor("go")}; seq 1200; cat hostile.txt; ${waitFor("on")}; echo last; ${waitFor("end")}; exit 1`;
  await call("process__run", { shell_command: script, wait_seconds: 0 });
  await comesToShow("7 calls.");
  assert.equal(await frame().evaluate(() => document.querySelector(".list")?.scrollTop), 0);
  await app.locator("h1").click();
  await screenshot("light");
  await tell("setHostContext", { theme: "dark" });
  await screenshot("dark");
  await tell("setHostContext", { theme: "light" });

  // A running job is followed, and the lines that were left out can be had.
  await app.getByLabel("Outcome").selectOption("running");
  await shows("1 matching call.");
  await rows.locator("summary").click();
  await shows("No output so far.");
  write({ go: "" });
  await comesToShow(/^1,201 lines of output so far/);
  await rows.locator("summary").click();
  await app.locator(".output").waitFor({ state: "detached" });
  await rows.locator("summary").click();
  await shows(SPELLED_OUT);
  await shows("1,201 lines of output so far, with 701 lines left out.");
  await page.setViewportSize({ width: 340, height: 800 });
  await button("Show first 500").press("Enter");
  await shows(/^201 lines left out/);
  await button("Show all").focus();
  await screenshot("gap");
  await page.keyboard.press("Enter");
  await app.locator(".gap").waitFor({ state: "detached" });
  assert.deepEqual(await app.locator(".line").allTextContents(), [...Array.from({ length: 1200 }, (_, i) => `${i + 1}`), SPELLED_OUT]);

  // New lines and the job's end leave the reader in place, though the call no longer matches.
  await app.getByText("702", { exact: true }).selectText();
  const reading = () => frame().evaluate(() => [document.querySelector(".lines")?.scrollTop, String(getSelection()).trim(), document.activeElement?.className]);
  const wasReading = await reading();
  assert.deepEqual(wasReading.slice(1), ["702", "lines"]);
  write({ on: "" });
  await comesToShow("last");
  write({ end: "" });
  await comesToShow("1,202 lines of output.");
  await shows("No matching calls.");
  assert.equal(await detail.locator(".badge").textContent(), "failed");
  assert.deepEqual(await reading(), wasReading);

  // Hostile paths stay text, and an open call has all its paths.
  await button("Clear filters").click();
  await call("workspace__read_text", { path: HOSTILE });
  const headers = ["a.h", "b.h", "c.h", "d.h", "e.h"];
  await call("workspace__apply_unified_patch", {
    patch: headers.map((name) => `--- /dev/null\n+++ b/${name}\n@@ -0,0 +1 @@\n+x\n`).join(""),
    expected_snapshots: Object.fromEntries(headers.map((name) => [name, ""])),
  });
  await comesToShow("a.h, b.h, c.h, and 2 more");
  await rows.first().click();
  await shows("a.h b.h c.h d.h e.h");
  assert.equal(await rows.nth(1).locator(".where").textContent(), SPELLED_OUT);
  assert.equal(await app.locator("main img, main script").count(), 0);
  assert(await frame().evaluate(() => [document.documentElement, ...document.querySelectorAll(".list")].every((box) => box.scrollWidth <= box.clientWidth)));
  await screenshot("narrow");
  await page.setViewportSize({ width: 640, height: 800 });

  // A log that is no longer kept gives the server's message.
  const logs = fs.readdirSync(env.FORGEMCP_STATE_DIR, { recursive: true, encoding: "utf8" });
  fs.rmSync(path.join(env.FORGEMCP_STATE_DIR, String(logs.find((name) => name.endsWith(`${failed.job_id}.log`)))));
  await rows.filter({ hasText: "process__run" }).last().click();
  await shows(/^job_not_found: no log is kept/);

  // Older pages. New calls then leave the scroll position, the focus and unfinished typing alone.
  await Promise.all(Array.from({ length: 60 }, () => call("workspace__read_text", { path: "src/box.h" })));
  await open(proxy);
  await modelCalls({ limit: 10 });
  await button("Show older").press("Enter");
  await shows("Showing 60 of 69 calls.");
  assert.equal(await rows.nth(10).locator(":focus").count(), 1);
  await button("Show older").press("Enter");
  await shows("69 calls.");
  await app.getByLabel("Path").pressSequentially("sr");
  const oldestIsAt = async () => (await rows.last().boundingBox())?.y;
  const wasAt = await oldestIsAt();
  await Promise.all(Array.from({ length: 30 }, () => call("workspace__read_text", { path: "lib/a.txt" })));
  await comesToShow("99 calls.");
  assert(Math.abs(Number(await oldestIsAt()) - Number(wasAt)) < 2);
  await page.keyboard.type("c/box.cpp");
  assert.equal(await app.getByLabel("Path").inputValue(), "src/box.cpp");

  // Polls do not overlap, and a late reply for other filters is not shown.
  /** @type {(() => void)[]} */
  const held = [];
  beforeReply = () => new Promise((resolve) => held.push(() => resolve(undefined)));
  await call("workspace__read_text", { path: "lib/a.txt" });
  await callsDuring(1);
  await pollUntil(() => held.length === 1);
  const summary = await app.locator("#summary").textContent();
  await page.keyboard.press("Enter");
  assert.equal(await callsDuring(3), 0);
  held[0]();
  await pollUntil(() => held.length === 2);
  assert.equal(await app.locator("#summary").textContent(), summary);
  beforeReply = () => {};
  held[1]();
  await comesToShow("2 matching calls.");

  // Errors are shown, keep the rows, and slow the polls: to 4, 8 and 16 seconds.
  beforeReply = () => assert.fail("the user said no");
  await comesToShow(/the user said no/);
  assert((await callsDuring(8)) <= 2);
  assert.equal(await rows.count(), 2);
  beforeReply = () => {};
  await comesToShow("live");

  // Nothing is asked while the tab is hidden or the page is out of view.
  /** @param {boolean} hidden */
  const hideTab = (hidden) => frame().evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);
  /** @param {boolean} away */
  const scrollAway = (away) => page.evaluate((margin) => void (document.body.style.marginTop = margin), away ? "5000px" : "0");
  for (const hide of [hideTab, scrollAway]) {
    await hide(true);
    await pollUntil(async () => (await callsDuring(4)) === 0);
    await hide(false);
    await pollUntil(async () => (await callsDuring(1)) > 0);
  }

  // A job of another workspace opens from the whole list, and from that workspace's own.
  const other = (await call("workspace__open", { path: "lib" })).workspace;
  await call("process__run", { workspace: other, shell_command: "ls" });
  for (const args of [{ tool: "process" }, { workspace: other }]) {
    await open(proxy);
    await modelCalls(args);
    await rows.first().click();
    await shows("a.txt");
    assert.equal(asked.filter(({ name }) => name === "job__read_log").at(-1)?.arguments.workspace, other);
  }
  await call("workspace__read_text", { path: "src/box.h" });
  await call("workspace__read_text", { workspace: other, path: "b.txt" });
  await comesToShow("2 calls.");

  // The page has left nothing in the record, and asks nothing after its end.
  await tell("teardownResource", {});
  assert.equal((await call("activity__list")).total, 104);
  assert.equal(await callsDuring(3), 0);
  assert.deepEqual(new Set(asked.map(({ name }) => name)), new Set(["activity__list", "activity__get", "job__read_log"]));
});
