import { h, setText } from "../parts/dom.js";
import { icon } from "../parts/icons.js";

/** @import { Draft } from "../state/drafts.js" */

const MAX_CHARACTERS = 4000;
const WARN_FROM_CHARACTERS = 3800;
// Safari ends a composition before the Enter that confirms it, and marks that key only so.
const COMPOSITION_KEY_CODE = 229;

export class Composer {
  #field = h("textarea", {
    rows: 1,
    dir: "auto",
    "aria-label": "Message",
    placeholder: "Write a message",
    enterkeyhint: "send",
  });
  #count = h("span", { class: "count", role: "status" });
  #button = h(
    "button",
    { type: "button", class: "send", "aria-label": "Send", title: "Send (Enter)" },
    icon("send"),
  );
  element = h("div", { class: "composer" }, this.#field, this.#count, this.#button);

  #draft;
  #onSend;

  /** @param {{ draft: Draft, onSend: (body: string) => void, onTyping: () => void }} options */
  constructor({ draft, onSend, onTyping }) {
    this.#draft = draft;
    this.#onSend = onSend;
    this.#field.value = draft.read();
    this.#field.addEventListener("input", () => {
      this.#edited();
      if (this.#field.value.trim()) onTyping();
    });
    this.#field.addEventListener("keydown", (event) => this.#sendOnEnter(event));
    this.#button.addEventListener("click", () => {
      this.#send();
      this.focus();
    });
    new ResizeObserver(() => requestAnimationFrame(() => this.#fit())).observe(this.element);
    this.#render();
  }

  focus() {
    this.#field.focus();
  }

  /** @param {KeyboardEvent} event */
  #sendOnEnter(event) {
    const isComposing = event.isComposing || event.keyCode === COMPOSITION_KEY_CODE;
    if (event.key !== "Enter" || event.shiftKey || isComposing) return;
    event.preventDefault();
    this.#send();
  }

  #send() {
    if (this.#button.disabled) return;
    // A lone surrogate, from half-deleted emoji, would be refused. Leading spaces may be code.
    this.#onSend(this.#field.value.toWellFormed().trimEnd());
    this.#field.value = "";
    this.#edited();
  }

  #edited() {
    this.#draft.write(this.#field.value);
    this.#render();
    this.#fit();
  }

  #render() {
    const { length } = [...this.#field.value.trimEnd()]; // the server counts code points
    const spare = MAX_CHARACTERS - length;
    const count = spare < 0 ? `${-spare} too many` : `${spare} left`;
    setText(this.#count, length < WARN_FROM_CHARACTERS ? "" : count);
    this.element.classList.toggle("too-long", spare < 0);
    this.#button.disabled = length === 0 || spare < 0;
  }

  #fit() {
    // Held meanwhile, or the timeline above would grow for an instant and lose its place.
    this.element.style.minHeight = `${this.element.offsetHeight}px`;
    this.#field.style.height = "";
    if (this.#field.value) this.#field.style.height = `${this.#field.scrollHeight}px`;
    this.element.style.minHeight = "";
  }
}
