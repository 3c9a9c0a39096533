// Tests the Git Status App; see appharness.js.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { env, testApp, workspace, write } from "./appharness.js";

const TAG = "<img src=x onerror=alert(1)>.cpp";

/** @param {string[]} args */
function git(...args) {
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd: workspace, env, stdio: "pipe" });
}

/** @param {Record<string, string>} files */
function commit(files) {
  write(files);
  git("add", ".");
  git("commit", "-m", "Change");
}

function mergeWithEveryKindOfChange() {
  git("checkout", "-b", "feature/shapes", "--track", "main");
  commit({ "src/box.cpp": "ours" });
  commit({ "src/box.cpp": "ours again" });
  git("checkout", "main");
  commit({ "src/box.cpp": "theirs" });
  git("checkout", "feature/shapes");
  assert.throws(() => git("merge", "main"));
  git("mv", "src/util.h", "src/units.h");
  write({ "src/circle.cpp": "new" });
  git("add", "src/circle.cpp");
  write({ "CMakeLists.txt": "changed", "src/circle.cpp": "newer", [TAG]: "" });
  fs.rmSync(path.join(workspace, "tests/old_test.cpp"));
}

const options = { tool: "git__status", uri: "ui://forgemcp/git/status", flags: ["--toolsets", "git,workspaces"] };
await testApp(options, async ({ client, page, app, open, tell, shows, modelCalls, screenshot }) => {
  let refusing = false;
  let lastWorkspace;
  await open((call) => {
    lastWorkspace = call.arguments.workspace;
    assert.equal(call.name, "git__status");
    assert(!refusing, "the user said no");
    return client.callTool(call);
  });
  const rows = () => app.locator("li .path").allTextContents();
  const refresh = () => app.getByRole("button", { name: "Refresh" }).press("Enter");

  // An error, an unborn branch, and a clean tree.
  await modelCalls({});
  await shows(/^not_a_repository/);
  await screenshot("error");
  git("init", "--initial-branch=main");
  await refresh();
  await shows("no commits yet");
  assert.equal(await app.getByRole("alert").count(), 0);
  commit({ "CMakeLists.txt": "project", "src/box.cpp": "box", "src/util.h": "util", "tests/old_test.cpp": "test" });
  await refresh();
  await shows("no upstream");
  await shows(/^[0-9a-f]{10}$/);
  await shows("Nothing to commit.");
  await screenshot("clean");

  mergeWithEveryKindOfChange();
  await modelCalls({});
  await shows("merge under way");
  await shows("2 ahead, 1 behind main");
  const groups = {
    Staged: ["src/circle.cpp", "src/util.h → src/units.h"],
    Modified: ["CMakeLists.txt", "src/circle.cpp", "tests/old_test.cpp"],
    Untracked: [TAG],
    Conflicted: ["src/box.cpp"],
  };
  const sorted = async () => (await rows()).sort();
  assert.deepEqual(await sorted(), Object.values(groups).flat().sort());
  assert.equal(await app.locator("img").count(), 0);

  // The host's theme, and its own colours.
  /** @param {string} colour */
  const backgroundBecomes = (colour) => page.frames()[1].waitForFunction((c) => getComputedStyle(document.body).backgroundColor === c, colour);
  await backgroundBecomes("rgb(255, 255, 255)");
  await app.locator("h1").click();
  await screenshot("light");
  await tell("setHostContext", { theme: "dark" });
  await backgroundBecomes("rgb(22, 24, 29)");
  await screenshot("dark");
  await tell("setHostContext", { theme: "dark", styles: { variables: { "--color-background-primary": "#010203" } } });
  await backgroundBecomes("rgb(1, 2, 3)");

  // The filters, by keyboard alone.
  await app.getByRole("button", { name: "Refresh" }).press("Tab");
  for (const [name, files] of Object.entries(groups)) {
    await page.keyboard.press("ArrowRight");
    await app.getByRole("radio", { name: `${name} ${files.length}`, checked: true }).waitFor();
    assert.deepEqual(await sorted(), files);
  }
  git("add", "src/box.cpp");
  await refresh();
  await shows("No conflicted files.");

  // A cut result, and the rest of it.
  write(Object.fromEntries(Array.from({ length: 600 }, (_, i) => [`new\n${i}.txt`, ""])));
  await app.getByRole("radio", { name: "Untracked" }).check();
  await modelCalls({ max_bytes: 1000, workspace: "default" });
  await shows(/^Showing \d\d? of 601 untracked files/);
  await page.setViewportSize({ width: 340, height: 800 });
  await screenshot("narrow");
  await app.getByRole("button", { name: "Show more" }).click();
  await shows(/^Showing 5\d\d of 601/);
  await app.getByRole("button", { name: "Show more" }).click();
  await shows("601 untracked files.");
  assert.equal(lastWorkspace, "default");
  assert.equal(new Set(await rows()).size, 601);
  assert((await rows()).includes("new\\u000a0.txt"));

  // A refused refresh keeps what was shown, and says that it is old.
  refusing = true;
  await refresh();
  await shows(/the user said no/);
  await shows(/last status/);
  assert.equal((await rows()).length, 601);

  await tell("teardownResource", {});
});
