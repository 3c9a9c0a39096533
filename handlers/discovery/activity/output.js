// Shows a job's output: its end at first, then what it goes on to print. A gap
// stands for each run of lines that is not on the page, and can fetch them.

// The lines in one read, and the most that are kept of a job that still prints.
const PAGE_LINES = 500;
const MOST_LINES = 5000;

/** @typedef {{text: string, total_lines: number, running?: boolean}} LogPage */

class JobOutput {
  node = element("div", "output");
  #box = Object.assign(element("div", "lines"), { tabIndex: 0, role: "region", ariaLabel: "Output" });
  #progress = element("p", "progress", "Reading the output…");
  #error = Object.assign(element("p", "notice error"), { role: "alert" });
  /** @type {Map<number, HTMLElement>} by line number, from 1 */
  #lines = new Map();
  #last = 0;
  /** @type {boolean | undefined} undefined until the first read */
  #runs;
  #job;
  #callRuns;
  poller = new Poller(1000, () => this.#follow(), (error) => this.#report(error));

  /**
   * @param {Address & {job_id: string}} job
   * @param {() => boolean} callRuns tells of a job on another server, which job__read_log does not know to be running
   */
  constructor(job, callRuns) {
    this.#job = job;
    this.#callRuns = callRuns;
    this.node.append(this.#box, this.#error, this.#progress);
  }

  /**
   * @param {{line_start?: number, line_end?: number, tail?: number}} range
   * @returns {Promise<LogPage & {lines: string[]}>}
   */
  async #read(range) {
    const page = await host.call("job__read_log", { ...this.#job, ...range, max_bytes: MAX_BYTES });
    return { ...page, lines: page.text.split("\n").slice(0, -1) };
  }

  async #follow() {
    const isFirst = this.#runs === undefined;
    const callRan = this.#callRuns();
    // The last line is read again, since it may have been incomplete.
    const page = await this.#read({ line_start: Math.max(this.#last, 1), tail: PAGE_LINES });
    if (page.total_lines < this.#last) {
      // A log at its size limit drops its middle, which gives the lines new numbers.
      this.#lines.clear();
      this.#box.replaceChildren();
      this.#last = 0;
      this.poller.now();
      return;
    }
    const box = this.#box;
    const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 4 && !holdsSelection(box);
    this.#last = page.total_lines;
    this.#put(page.total_lines - page.lines.length + 1, page.lines);
    this.#runs = page.running || callRan;
    if (this.#runs) this.#dropExcess(atEnd);
    this.#drawGaps();
    if (atEnd) box.scrollTop = box.scrollHeight;
    this.#drawProgress();
    if (!this.#runs) this.poller.stop();
    if (isFirst) this.node.scrollIntoView({ block: "nearest" });
  }

  #drawProgress() {
    const size = this.#last ? `${counted(this.#last, "line")} of output` : "No output";
    const missing = this.#last - this.#lines.size;
    setText(this.#progress, size + (this.#runs ? " so far" : "") + (missing ? `, with ${counted(missing, "line")} left out.` : "."));
  }

  /** @param {string} error */
  #report(error) {
    setText(this.#error, error);
    if (error) setText(this.#progress, "");
    // A log that is gone does not come back.
    if (error.startsWith("job_not_found") && !this.#callRuns()) this.poller.stop();
  }

  /**
   * @param {number} first the number of the first line
   * @param {string[]} texts
   */
  #put(first, texts) {
    const next = [...this.#box.children].find((node) => Number(node.getAttribute("data-number")) >= first + texts.length);
    let after = next ?? null;
    for (let number = first + texts.length - 1; number >= first; number--) {
      let line = this.#lines.get(number);
      if (!line) {
        line = this.#box.insertBefore(element("div", "line"), after);
        line.dataset.number = String(number);
        this.#lines.set(number, line);
      }
      setText(line, texts[number - first].split("\t").map(visible).join("\t"));
      after = line;
    }
  }

  /** @param {boolean} atEnd drops the oldest lines, and otherwise new ones that the reader has not come to */
  #dropExcess(atEnd) {
    const excess = this.#lines.size - MOST_LINES;
    if (excess <= 0) return;
    const numbers = this.#numbers().slice(0, -PAGE_LINES);
    const below = this.#box.scrollTop + 2 * this.#box.clientHeight;
    const isBelow = (/** @type {number} */ number) => Number(this.#lines.get(number)?.offsetTop) > below;
    for (const number of atEnd ? numbers.slice(0, excess) : numbers.slice(-excess).filter(isBelow)) {
      this.#lines.get(number)?.remove();
      this.#lines.delete(number);
    }
  }

  #numbers() {
    return [...this.#lines.keys()].sort((a, b) => a - b);
  }

  /** Leaves a gap that has not changed in place, since it may have the focus. */
  #drawGaps() {
    const old = new Map([...this.#box.querySelectorAll(".gap")].map((gap) => [gap.getAttribute("data-range"), gap]));
    let previous = 0;
    for (const number of this.#numbers()) {
      const range = `${previous + 1}-${number - 1}`;
      if (number > previous + 1 && !old.delete(range)) {
        const gap = this.#gap(previous + 1, number - 1);
        gap.dataset.range = range;
        this.#lines.get(number)?.before(gap);
      }
      previous = number;
    }
    for (const gap of old.values()) {
      if (gap.contains(document.activeElement)) this.#box.focus({ preventScroll: true });
      gap.remove();
    }
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  #gap(first, last) {
    const gap = element("div", "gap", `${counted(last - first + 1, "line")} left out`);
    /** @type {(label: string, fromEnd: boolean) => void} */
    const offer = (label, fromEnd) => {
      gap.appendChild(element("button", "", label)).addEventListener("click", () => this.#fill(gap, first, last, fromEnd));
    };
    if (last - first < PAGE_LINES) {
      offer("Show all", true);
    } else {
      offer(`Show first ${PAGE_LINES}`, false);
      offer(`Show last ${PAGE_LINES}`, true);
    }
    return gap;
  }

  /**
   * Reads one end of a gap. The lines next to that end stay where they are.
   * @param {HTMLElement} gap
   * @param {number} first
   * @param {number} last
   * @param {boolean} fromEnd
   */
  async #fill(gap, first, last, fromEnd) {
    if (gap.ariaBusy === "true") return;
    gap.ariaBusy = "true";
    try {
      const range = fromEnd ? { line_end: last, tail: PAGE_LINES } : { line_end: first + PAGE_LINES - 1 };
      const { lines, total_lines } = await this.#read({ line_start: first, ...range });
      if (!gap.isConnected || total_lines < last) return;
      keepInPlace(this.#box, fromEnd ? this.#lines.get(last + 1) : undefined, () => {
        this.#put(fromEnd ? last - lines.length + 1 : first, lines);
        this.#drawGaps();
      });
      this.#drawProgress();
      setText(this.#error, "");
    } catch (error) {
      setText(this.#error, messageOf(error));
    } finally {
      gap.ariaBusy = "false";
    }
  }
}
