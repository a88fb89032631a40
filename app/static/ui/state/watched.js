/** @type {Set<EventTarget>} */
const due = new Set();

// A posted message comes after a whole burst of events, as a timer would. But a background tab
// does not delay it, so the count in its title stays current.
const { port1, port2 } = new MessageChannel();
port1.onmessage = () => {
  const changed = [...due];
  due.clear();
  for (const target of changed) target.dispatchEvent(new Event("change"));
};

/** State that views follow. Changes made together cause one redraw. */
export class Watched {
  #changes = new EventTarget();

  /**
   * Calls `render` soon, and after every change.
   * @param {() => void} render
   * @param {AbortSignal} signal
   */
  watch(render, signal) {
    this.#changes.addEventListener("change", render, { signal });
    this.changed();
  }

  changed() {
    if (!due.size) port2.postMessage(null);
    due.add(this.#changes);
  }
}
