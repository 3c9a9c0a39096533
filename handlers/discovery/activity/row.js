// One call in the list: a line that opens to show its paths and its job's output.

/** @param {number} milliseconds */
function formatDuration(milliseconds) {
  if (milliseconds < 1000) return `${milliseconds} ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${Math.floor(milliseconds / 60_000)}m ${Math.floor(milliseconds / 1000) % 60}s`;
}

/** @param {Date} time */
function formatTime(time) {
  const clock = time.toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
  const isToday = time.toDateString() === new Date().toDateString();
  return isToday ? clock : `${time.toLocaleDateString([], { month: "short", day: "numeric" })}, ${clock}`;
}

/** @param {Call} call */
function pathsOf({ paths = [], more_paths }) {
  return [...paths.map(visible), ...(more_paths ? [`and ${more_paths} more`] : [])];
}

class CallRow {
  // Rows that share a name are open one at a time.
  node = Object.assign(document.createElement("details"), { name: "call" });
  call;
  #address;
  #outcome = element("span", "badge");
  #took = element("span", "took");
  #where = element("span", "where path");
  #detail = element("div", "detail");
  #about = element("p", "about");
  #paths = element("p", "path");
  #error = Object.assign(element("p", "notice error"), { role: "alert" });
  /** @type {JobOutput | undefined} */
  #output;

  /**
   * @param {Call} call
   * @param {Address} address where the list came from
   */
  constructor(call, address) {
    this.call = call;
    this.#address = address;
    const summary = element("summary", "");
    summary.append(element("span", "time", formatTime(new Date(call.time))), element("span", "tool path", visible(call.tool)));
    summary.append(this.#outcome, this.#took, this.#where);
    this.#detail.append(this.#about, this.#paths, this.#error);
    this.node.append(summary, this.#detail);
    this.node.addEventListener("toggle", () => {
      if (!this.node.open) return this.#dropOutput();
      this.#drawDetail();
      this.node.scrollIntoView({ block: "nearest" });
    });
    this.#drawSummary();
  }

  /** Whether taking the row away would interrupt the user. */
  get inUse() {
    return this.node.open || (document.hasFocus() && this.node.contains(document.activeElement)) || holdsSelection(this.node);
  }

  /** @param {Call} call the same call, as it is now */
  update(call) {
    // A call changes only when it ends.
    if (call.outcome === this.call.outcome) return;
    this.call = call;
    this.#drawSummary();
    if (this.node.open) this.#drawDetail();
  }

  remove() {
    this.#dropOutput();
    this.node.remove();
  }

  #drawSummary() {
    const { outcome, duration_ms, workspace } = this.call;
    setText(this.#outcome, visible(outcome));
    this.#outcome.dataset.state = outcome;
    setText(this.#took, duration_ms === undefined ? "" : formatDuration(duration_ms));
    setText(this.#where, [workspace && `in ${visible(workspace)}`, pathsOf(this.call).join(", ")].filter(Boolean).join(": "));
  }

  async #drawDetail() {
    const { call } = this;
    const { id, job_id, batch, changed } = call;
    const facts = [`Call ${id}`, job_id, batch && `in batch ${batch}`, changed && `changed ${counted(changed, "file")}`];
    setText(this.#about, facts.filter(Boolean).join(" · "));
    setText(this.#paths, pathsOf(call).join("\n"));
    if (!host.callsTools) return;

    if (job_id && !this.#output) {
      this.#output = new JobOutput({ ...addressOfJob(call, this.#address), job_id }, () => this.call.outcome === "running");
      this.#detail.append(this.#output.node);
      this.#output.poller.now();
    }
    if (!call.more_paths) return;
    try {
      const whole = await host.call("activity__get", { ...this.#address, id, max_bytes: MAX_BYTES });
      if (call === this.call) setText(this.#paths, pathsOf(whole).join("\n"));
      setText(this.#error, "");
    } catch (error) {
      setText(this.#error, messageOf(error));
    }
  }

  #dropOutput() {
    this.#output?.poller.stop();
    this.#output?.node.remove();
    this.#output = undefined;
  }
}
