/** Keeps the reader's place while rows come and go. Safari has no scroll anchoring of its own. */

// Positions are fractional when the page is zoomed.
const AT_END_PX = 4;

export class ScrollPlace {
  /** Whether the view stays at the end as the content grows. */
  isPinned = true;
  /** False on an older page, where staying at the end would load every later page in turn. */
  showsNewest = true;
  #scroller;
  #rows;
  #lastTop = 0;

  /**
   * @param {HTMLElement} scroller
   * @param {HTMLElement} rows
   */
  constructor(scroller, rows) {
    this.#scroller = scroller;
    this.#rows = rows;
    scroller.addEventListener("scroll", () => this.#notice(), { passive: true });
    const resizes = new ResizeObserver(() => this.keep(() => {}));
    resizes.observe(scroller);
    resizes.observe(rows);
  }

  get toStart() {
    return this.#scroller.scrollTop;
  }

  get toEnd() {
    return this.#scroller.scrollHeight - this.#scroller.clientHeight - this.#scroller.scrollTop;
  }

  /** @param {() => void} change */
  keep(change) {
    this.#notice();
    const anchor = this.isPinned ? undefined : this.#firstOnScreen();
    // The anchor's bottom edge, since a message loses its heading when an older one joins its group.
    const bottom = anchor?.getBoundingClientRect().bottom ?? 0;
    change();
    if (this.isPinned) this.#moveBy(this.toEnd + 1);
    else if (anchor?.isConnected) this.#moveBy(anchor.getBoundingClientRect().bottom - bottom);
  }

  pin() {
    this.isPinned = true;
    this.#moveBy(this.toEnd + 1);
  }

  /**
   * Brings a row to the top, below a little of what led up to it.
   * @param {Element} row
   */
  reveal(row) {
    const view = this.#scroller.getBoundingClientRect();
    this.#moveBy(row.getBoundingClientRect().top - view.top - view.height / 6);
    this.isPinned = this.toEnd <= AT_END_PX;
  }

  /** Only scrolling up unpins. Growing content also moves the end away, but must not unpin. */
  #notice() {
    if (!this.showsNewest) this.isPinned = false;
    else if (this.toEnd <= AT_END_PX) this.isPinned = true;
    else if (this.toStart < this.#lastTop) this.isPinned = false;
    this.#lastTop = this.toStart;
  }

  /** @param {number} pixels */
  #moveBy(pixels) {
    // Even an idle assignment would stop a fling or a smooth scroll.
    if (Math.abs(pixels) >= 0.5) this.#scroller.scrollTop += pixels;
    this.#lastTop = this.toStart;
  }

  #firstOnScreen() {
    const { top } = this.#scroller.getBoundingClientRect();
    const messages = [...this.#rows.querySelectorAll(".message")];
    return messages.find((row) => row.getBoundingClientRect().bottom > top);
  }
}
