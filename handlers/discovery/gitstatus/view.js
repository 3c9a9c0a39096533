// Draws a result of git__status. The repository's text reaches the page only
// through textContent.

/**
 * @typedef {"conflicted" | "staged" | "unstaged" | "untracked"} Kind
 * @typedef {{path: string, old_path?: string} & Partial<Record<Kind, string | boolean>>} GitFile
 *
 * @typedef {object} GitStatus
 * @property {string} branch
 * @property {boolean} [detached]
 * @property {string} [head]
 * @property {string} [upstream]
 * @property {number} [ahead]
 * @property {number} [behind]
 * @property {string} [operation]
 * @property {boolean} clean
 * @property {Record<Kind, number>} counts
 * @property {GitFile[]} files
 * @property {string[]} [warnings]
 * @property {{omitted: {files?: number}}} [truncated]
 */

const TITLES = { all: "All", staged: "Staged", unstaged: "Modified", untracked: "Untracked", conflicted: "Conflicted" };
/** @typedef {keyof typeof TITLES} Filter */

/** @type {Kind[]} */
const GROUPS = ["conflicted", "staged", "unstaged", "untracked"];

/** @type {Record<string, string>} */
const MARKS = { added: "A", modified: "M", deleted: "D", renamed: "R", copied: "C", type_changed: "T", untracked: "?", conflicted: "!" };

/** @param {(filter: Filter) => void} choose */
function drawFilters(choose) {
  for (const filter of /** @type {Filter[]} */ (Object.keys(TITLES))) {
    const input = Object.assign(document.createElement("input"), { type: "radio", name: "filter", checked: filter === "all" });
    input.addEventListener("change", () => choose(filter));
    const label = element("label", "control", `${TITLES[filter]} `);
    label.append(Object.assign(element("span", "count"), { id: `count-${filter}` }), input);
    byId("filters").append(label);
  }
}

/** @param {GitStatus} git */
function stateOf(git) {
  if (git.operation) return { text: `${git.operation} under way`, tone: git.counts.conflicted ? "conflicted" : "busy" };
  if (git.counts.conflicted) return { text: "conflicts", tone: "conflicted" };
  return git.clean ? { text: "clean", tone: "clean" } : { text: "changes", tone: "changed" };
}

/** @param {GitStatus} git */
function divergence({ upstream, ahead, behind }) {
  if (!upstream) return "no upstream";
  if (ahead === undefined) return `${upstream} is gone`;
  return ahead || behind ? `${ahead} ahead, ${behind} behind ${upstream}` : `up to date with ${upstream}`;
}

/**
 * @param {GitStatus} git
 * @param {string} [path] what the status is limited to
 */
function drawHeader(git, path) {
  const { text, tone } = stateOf(git);
  byId("branch").textContent = git.detached ? "Detached HEAD" : visible(git.branch);
  byId("state").textContent = text;
  byId("state").className = `badge ${tone}`;
  byId("facts").replaceChildren(git.head ? element("span", "hash", git.head.slice(0, 10)) : element("span", "", "no commits yet"));
  if (!git.detached) byId("facts").append(element("span", "", visible(divergence(git))));
  if (path) byId("facts").append(element("span", "", `only ${visible(path)}`));
  byId("warnings").replaceChildren(...(git.warnings ?? []).map((warning) => element("p", "notice warning", warning)));
}

/**
 * @param {GitFile} file
 * @param {Kind} kind
 */
function fileRow(file, kind) {
  const change = kind === "untracked" ? "" : String(file[kind]);
  const tone = change in MARKS ? change : kind;
  const mark = element("span", `mark ${tone}`, MARKS[tone]);
  mark.ariaHidden = "true";

  const nameStart = file.path.slice(0, -1).lastIndexOf("/") + 1;
  const from = file.old_path && (change === "renamed" || change === "copied") ? `${file.old_path} → ` : "";
  const path = element("span", "path");
  path.append(element("span", "folder", visible(from + file.path.slice(0, nameStart))), element("span", "", visible(file.path.slice(nameStart))));

  const row = element("li", "");
  row.append(mark, path, element("span", "change", change.replaceAll("_", " ")));
  return row;
}

/**
 * @param {GitStatus} git
 * @param {Filter} filter
 * @param {number} offset the files that come before the listed ones
 */
function drawFiles(git, filter, offset) {
  byId("groups").replaceChildren();
  for (const kind of GROUPS) {
    byId(`count-${kind}`).textContent = String(git.counts[kind]);
    const files = git.files.filter((file) => file[kind] && (filter === "all" || filter === kind));
    if (files.length === 0) continue;
    const [section, heading, list] = [element("section", ""), element("h2", "", `${TITLES[kind]} `), element("ul", "")];
    heading.append(element("span", "count", git.counts[kind]));
    list.append(...files.map((file) => fileRow(file, kind)));
    section.append(heading, list);
    byId("groups").append(section);
  }
  const omitted = git.truncated?.omitted.files ?? 0;
  const all = offset + git.files.length + omitted;
  byId("count-all").textContent = String(all);
  byId("filters").hidden = git.clean;
  byId("more").hidden = omitted === 0;

  const total = filter === "all" ? all : git.counts[filter];
  const shown = git.files.filter((file) => filter === "all" || file[filter]).length;
  const noun = `${filter === "all" ? "changed" : TITLES[filter].toLowerCase()} file${total === 1 ? "" : "s"}`;
  if (git.clean) byId("summary").textContent = "Nothing to commit.";
  else byId("summary").textContent = shown < total ? `Showing ${shown} of ${total} ${noun}.` : `${total || "No"} ${noun}.`;
}
