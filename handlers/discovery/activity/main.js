// Holds the App's state, and connects the host, the filters and the list.

const FILTER_FIELDS = /** @type {const} */ (["tool", "outcome", "path", "since"]);
const PAGE_CALLS = 50;

const activity = {
  query: queryOf({}),
  /** How many calls the user has asked to see. */
  count: PAGE_CALLS,
  /** @type {Query | undefined} that of the model's call */
  opening: undefined,
  /** @type {{query: Query, calls: Call[]} | undefined} */
  shown: undefined,
  /** Whether "Show older" is waiting for its calls. */
  extending: false,
};
const callList = new CallList();
const listPoller = new Poller(2000, refreshCalls, drawHealth);

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * Lets the user choose an error's code, once it has been seen.
 * @param {string} outcome
 */
function offerOutcome(outcome) {
  const select = /** @type {HTMLSelectElement} */ (byId("outcome"));
  if (![...select.options].some(({ value }) => value === outcome)) select.add(new Option(visible(outcome), outcome));
}

/** @param {Query} query */
function setQuery(query) {
  Object.assign(activity, { query, count: PAGE_CALLS, extending: false });
  const { address, filters } = query;
  const facts = [
    address.workspace && `workspace ${address.workspace}`,
    address.member && `member ${address.member}`,
    filters.in_workspace && `only calls in ${filters.in_workspace}`,
    filters.before && `before call ${filters.before}`,
  ];
  byId("facts").replaceChildren(...facts.flatMap((fact) => (fact ? element("span", "", visible(fact)) : [])));
  byId("clear").hidden = !host.callsTools || !Object.values(filters).some(Boolean);
}

function drawFields() {
  offerOutcome(activity.query.filters.outcome ?? "");
  for (const name of FILTER_FIELDS) field(name).value = activity.query.filters[name] ?? "";
}

/** @param {string} error of the last attempt to read the calls, or "" */
function drawHealth(error) {
  const state = !host.callsTools ? "snapshot" : error ? "retrying" : "live";
  setText(byId("state"), state);
  byId("state").dataset.state = state;
  setText(byId("error"), error);
  if (error) setText(byId("summary"), activity.shown ? "These are the last calls that could be read." : "The calls could not be read.");
  field("filters").disabled = !host.callsTools;
}

/**
 * @param {Query} query
 * @param {CallPage} page
 */
function showCalls(query, { entries, total, warning }) {
  callList.show(entries, query.address, query === activity.shown?.query);
  activity.shown = { query, calls: entries };
  for (const { outcome } of entries) offerOutcome(outcome);
  setText(byId("warning"), warning ?? "");
  byId("older").hidden = !host.callsTools || entries.length >= total;
  const all = counted(total, Object.values(query.filters).some(Boolean) ? "matching call" : "call");
  const summary = entries.length < total ? `Showing ${entries.length} of ${all}.` : `${all}.`;
  setText(byId("summary"), host.callsTools ? summary : `${summary} This host does not let the page ask for more.`);
}

async function refreshCalls() {
  const { query, count, shown, extending } = activity;
  const earlier = shown?.query === query ? shown.calls : [];
  const page = await readCalls(query, count, earlier);
  if (query !== activity.query) return;
  const movesFocus = extending && document.activeElement === byId("older");
  showCalls(query, page);
  if (extending) activity.extending = false;
  if (movesFocus) callList.focus(earlier.length);
  // Under the filter "running", an open call that has ended is in no reply.
  for (const row of callList.runningBesides(page.entries)) {
    row.update(await host.call("activity__get", { ...query.address, id: row.call.id }));
  }
}

/** @param {ToolResult} result of the model's call */
function showOpeningResult(result) {
  // The user may have chosen other filters while the call ran.
  if (activity.opening && activity.opening !== activity.query) return;
  try {
    const page = contentOf(result);
    showCalls(activity.query, page);
    if (page.entries.length < page.total) activity.count = page.entries.length;
    drawHealth("");
  } catch (error) {
    drawHealth(messageOf(error));
  }
  listPoller.start();
}

/** @param {CallFilters} filters */
function applyFilters(filters) {
  setQuery({ ...activity.query, filters });
  listPoller.now();
}

for (const name of FILTER_FIELDS) {
  field(name).addEventListener("change", () => applyFilters({ ...activity.query.filters, [name]: field(name).value.trim() || undefined }));
}
byId("clear").addEventListener("click", () => {
  field("tool").focus();
  applyFilters({});
  drawFields();
});
byId("older").addEventListener("click", () => {
  Object.assign(activity, { count: (activity.shown?.calls.length ?? 0) + PAGE_CALLS, extending: true });
  listPoller.now();
});

host.connect({
  "ui/notifications/tool-input": ({ arguments: given }) => {
    setQuery((activity.opening = queryOf(given ?? {})));
    drawFields();
  },
  "ui/notifications/tool-result": showOpeningResult,
  "ui/notifications/tool-cancelled": () => {
    drawHealth("The call was cancelled.");
    listPoller.start();
  },
  "ui/resource-teardown": Poller.tearDown,
}).catch((error) => drawHealth(error.message));
