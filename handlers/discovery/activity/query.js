// What the page asks the server, and of which workspace.

/**
 * @typedef {object} Call an entry of activity__list
 * @property {string} id
 * @property {string} time
 * @property {string} tool
 * @property {string} outcome
 * @property {number} [duration_ms]
 * @property {string[]} [paths]
 * @property {number} [more_paths]
 * @property {number} [changed]
 * @property {string} [job_id]
 * @property {string} [batch]
 * @property {string} [workspace]
 *
 * @typedef {{entries: Call[], total: number, warning?: string}} CallPage
 * @typedef {{workspace?: string, member?: string}} Address
 * @typedef {Partial<Record<"tool" | "outcome" | "path" | "since" | "in_workspace" | "before", string>>} CallFilters
 * @typedef {{address: Address, filters: CallFilters}} Query is replaced and never changed, so a reply can tell if it is stale
 */

// The largest limit of activity__list, and the most calls that polling adds up to by itself.
const MOST_CALLS = 500;

/**
 * @param {Record<string, any>} given the model's arguments, in which the server also takes aliases
 * @returns {Query}
 */
function queryOf(given) {
  /** @param {string[]} names */
  const text = (...names) => String(names.map((name) => given[name]).find((value) => value != null) ?? "") || undefined;
  return {
    address: { workspace: text("workspace", "workspace_id", "workspaceId"), member: text("member") },
    filters: {
      tool: text("tool"),
      outcome: text("outcome"),
      path: text("path", "file"),
      since: text("since"),
      in_workspace: text("in_workspace"),
      before: text("before", "cursor"),
    },
  };
}

/**
 * Reads the newest calls, and as many more as it takes to keep those that are
 * on the page. Any of them may have ended, or may no longer match.
 * @param {Query} query
 * @param {number} count
 * @param {Call[]} shown newest first
 * @returns {Promise<CallPage>}
 */
async function readCalls({ address, filters }, count, shown) {
  const oldest = shown.at(-1)?.id;
  const most = Math.max(count, MOST_CALLS);
  // The margin is for the calls that are new since the last time.
  const limit = Math.min(Math.max(count, shown.length) + 20, MOST_CALLS);
  /** @type {(before?: string) => Promise<CallPage>} */
  const read = (before) => host.call("activity__list", { ...address, ...filters, before, limit, max_bytes: MAX_BYTES });
  /** @type {(call: Call, index: number) => boolean} */
  const isWanted = (call, index) => index < count || (index < most && oldest !== undefined && call.id >= oldest);

  const first = await read(filters.before);
  const entries = [...first.entries];
  for (let page = first; page.entries.length < page.total && entries.every(isWanted); ) {
    page = await read(entries[entries.length - 1].id);
    entries.push(...page.entries);
  }
  return { ...first, entries: entries.filter(isWanted) };
}

/**
 * Returns where a call's job ran.
 * @param {Call} call
 * @param {Address} listed where the list came from
 * @returns {Address}
 */
function addressOfJob({ workspace }, listed) {
  // A relay's record has the ids that its workspaces have there, without "relay:".
  const relay = listed.workspace?.match(/^[^:]+:/)?.[0];
  if (relay) return { workspace: relay + (workspace ?? "default") };
  if (workspace) return { workspace };
  return listed.member ? listed : {};
}
