// Holds the App's state, and connects the host to the view.

// given is the model's arguments, which may name another workspace.
/** @type {{git?: GitStatus, filter: Filter, given: {path?: string}, offset: number, loading: boolean}} */
const app = { filter: "all", given: {}, offset: 0, loading: false };

function draw() {
  if (!app.git) return;
  drawHeader(app.git, app.given.path);
  drawFiles(app.git, app.filter, app.offset);
}

/** @param {string} message */
function showError(message) {
  byId("error").textContent = message;
  byId("summary").textContent = app.git ? "This is the last status that could be read." : "The status could not be read.";
}

/**
 * @param {GitStatus} git
 * @param {number} offset of the first file to be listed
 * @param {GitFile[]} earlier the files that the result follows
 */
function showStatus(git, offset, earlier) {
  app.git = { ...git, files: [...earlier, ...git.files] };
  app.offset = offset;
  byId("error").textContent = "";
  draw();
}

/**
 * @param {number} offset
 * @param {GitFile[]} earlier
 */
async function load(offset, earlier) {
  // Disabling the button instead would take the keyboard's focus from it.
  if (app.loading) return;
  document.body.ariaBusy = String((app.loading = true));
  try {
    const page = { ...app.given, offset: offset + earlier.length, max_bytes: MAX_BYTES };
    showStatus(await host.call("git__status", page), offset, earlier);
  } catch (error) {
    showError(messageOf(error));
  } finally {
    document.body.ariaBusy = String((app.loading = false));
  }
}

/** @param {ToolResult} result of the model's call */
function showResult(result) {
  try {
    showStatus(contentOf(result), app.offset, []);
  } catch (error) {
    showError(messageOf(error));
  }
}

drawFilters((filter) => {
  app.filter = filter;
  draw();
});
byId("refresh").addEventListener("click", () => load(0, []));
byId("more").addEventListener("click", async () => {
  await load(app.offset, app.git?.files ?? []);
  if (byId("more").hidden) byId("groups").focus();
});
host.connect({
  "ui/notifications/tool-input": ({ arguments: given }) => Object.assign(app, { given: given ?? {}, offset: Number(given?.offset ?? 0) }),
  "ui/notifications/tool-result": showResult,
  "ui/notifications/tool-cancelled": () => showError("The call was cancelled."),
}).catch((error) => showError(error.message));
