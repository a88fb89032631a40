/** State that views follow. Changes made together cause one redraw. */
export class Watched {
  #changes = new EventTarget();
  #isDue = false;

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
    if (this.#isDue) return;
    this.#isDue = true;
    // A message is a task that comes after a whole burst of events, as a timer would be,
    // but a background tab does not delay it, so the tab's title stays current.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      this.#isDue = false;
      this.#changes.dispatchEvent(new Event("change"));
    };
    port2.postMessage(null);
  }
}
