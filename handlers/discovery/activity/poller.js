// Repeats a piece of work while somebody can see the page.

const LONGEST_DELAY = 60_000;

class Poller {
  /** @type {Set<Poller>} those that have started and not stopped */
  static #active = new Set();
  static #inView = true;
  static #tornDown = false;

  static {
    const resume = () => Poller.#active.forEach((poller) => poller.now());
    document.addEventListener("visibilitychange", resume);
    // In a long conversation, the page stays loaded after it has scrolled away.
    new IntersectionObserver((changes) => {
      Poller.#inView = changes[changes.length - 1].isIntersecting;
      resume();
    }).observe(document.documentElement);
  }

  /** Stops every poller for good. */
  static tearDown() {
    Poller.#tornDown = true;
  }

  #work;
  #interval;
  #report;
  #timer = 0;
  #failures = 0;
  #busy = false;
  #askedAgain = false;

  /**
   * @param {number} interval milliseconds from the end of one run to the next, doubled by each failure in a row
   * @param {() => Promise<void>} work
   * @param {(error: string) => void} report is given the error of each run, or ""
   */
  constructor(interval, work, report) {
    this.#interval = interval;
    this.#work = work;
    this.#report = report;
  }

  /** Polls from now on, without asking again at once. */
  start() {
    Poller.#active.add(this);
    if (!this.#busy) this.#runAfter(this.#interval);
  }

  /** Polls from now on, beginning as soon as no run is under way. */
  now() {
    Poller.#active.add(this);
    if (this.#busy) this.#askedAgain = true;
    else this.#runAfter(0);
  }

  stop() {
    Poller.#active.delete(this);
  }

  /** @param {number} delay */
  #runAfter(delay) {
    window.clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.#run(), delay);
  }

  async #run() {
    if (!Poller.#active.has(this) || Poller.#tornDown || !host.callsTools || document.hidden || !Poller.#inView) return;
    this.#busy = true;
    this.#askedAgain = false;
    const error = await this.#work().then(() => "", messageOf);
    this.#busy = false;
    if (this.#askedAgain) {
      // The outcome is that of a question which has since been replaced.
      this.#runAfter(0);
      return;
    }
    this.#failures = error ? this.#failures + 1 : 0;
    this.#report(error);
    this.#runAfter(Math.min(this.#interval * 2 ** this.#failures, LONGEST_DELAY));
  }
}
