// Keeps the rows in step with the server's calls. A row that stays is never
// moved or rebuilt, so it keeps its focus, its selection and its detail.

class CallList {
  #box = byId("calls");
  /** @type {CallRow[]} newest first */
  #rows = [];

  /**
   * @param {Call[]} calls
   * @param {Address} address where they came from
   * @param {boolean} keepUsed leaves the rows that are in use, even if they are not among the calls
   */
  show(calls, address, keepUsed) {
    const rows = new Map(this.#rows.map((row) => [row.call.id, row]));
    const unlisted = new Set(this.#rows);
    if (!keepUsed) this.#box.scrollTop = 0;
    const wasAtTop = this.#box.scrollTop === 0;
    const anchor = keepUsed ? this.#anchor(calls) : undefined;
    keepInPlace(this.#box, anchor, () => {
      for (const call of calls) {
        const row = rows.get(call.id) ?? new CallRow(call, address);
        row.update(call);
        rows.set(call.id, row);
        unlisted.delete(row);
      }
      for (const row of unlisted) {
        if (keepUsed && row.inUse) continue;
        row.remove();
        rows.delete(row.call.id);
      }
      // Ids sort by time.
      this.#rows = [...rows.values()].sort((a, b) => (a.call.id < b.call.id ? 1 : -1));
      /** @type {HTMLElement | null} */
      let older = null;
      for (const { node } of [...this.#rows].reverse()) {
        older = node.isConnected ? node : this.#box.insertBefore(node, older);
      }
    });
    if (anchor && wasAtTop) {
      // New calls come into view for as long as the row in use still fits below them.
      this.#box.scrollTop = Math.min(this.#box.scrollTop, anchor.offsetTop + anchor.offsetHeight - this.#box.clientHeight);
    }
  }

  /**
   * Returns the row that must stay in sight: one in use, or in a scrolled list the first.
   * @param {Call[]} calls those that will be listed
   */
  #anchor(calls) {
    const { scrollTop, clientHeight } = this.#box;
    const inSight = this.#rows.filter(({ node }) => node.offsetTop + node.offsetHeight > scrollTop && node.offsetTop < scrollTop + clientHeight);
    const staying = scrollTop > 0 ? inSight.find((row) => calls.some(({ id }) => id === row.call.id)) : undefined;
    return (inSight.find((row) => row.inUse) ?? staying)?.node;
  }

  /**
   * Returns the rows of running calls that are on the page only because they are in use.
   * @param {Call[]} calls those that are listed
   */
  runningBesides(calls) {
    return this.#rows.filter(({ call }) => call.outcome === "running" && !calls.some(({ id }) => id === call.id));
  }

  /** @param {number} index */
  focus(index) {
    this.#rows[index]?.node.querySelector("summary")?.focus();
  }
}
