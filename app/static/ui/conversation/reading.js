/** Tells which message a person has really had in front of them. */

// Long enough that a message which flies past in a scroll is not counted.
const DWELL_MS = 250;

export class Reading {
  /** @type {Set<HTMLElement>} */
  #onScreen = new Set();
  #timer = 0;
  #onRead;
  // Measured against the viewport, so a widget that is hidden or far down its page reads nothing.
  #observer = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) {
      this.#onScreen[isIntersecting ? "add" : "delete"](/** @type {HTMLElement} */ (target));
    }
    this.look();
  });

  /**
   * @param {(messageId: string) => void} onRead
   * @param {AbortSignal} signal
   */
  constructor(onRead, signal) {
    this.#onRead = onRead;
    document.addEventListener("visibilitychange", () => this.look(), { signal });
    signal.addEventListener("abort", () => {
      this.#observer.disconnect();
      clearTimeout(this.#timer);
    });
  }

  /** @param {HTMLElement} end an element whose `data-id` is a message's */
  watch(end) {
    this.#observer.observe(end);
  }

  look() {
    const before = this.#timer ? undefined : this.#newest();
    if (!before) return;
    this.#timer = window.setTimeout(() => {
      this.#timer = 0;
      const now = this.#newest();
      if (now) this.#onRead([before, now].sort()[0]);
      if (now !== before) this.look();
    }, DWELL_MS);
  }

  #newest() {
    if (document.hidden) return undefined;
    const shown = [...this.#onScreen].filter(
      (end) => end.isConnected && getComputedStyle(end).visibility === "visible", // not under a panel
    );
    return shown
      .flatMap((end) => end.dataset.id ?? [])
      .sort()
      .at(-1);
  }
}
