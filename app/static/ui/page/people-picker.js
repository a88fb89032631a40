import { RelayError } from "../../client/errors.js";
import { sleep } from "../../client/waiting.js";
import { fill, h, setText } from "../parts/dom.js";
import { icon } from "../parts/icons.js";
import { personSummary } from "../parts/person-row.js";
import { asPerson } from "../state/people.js";

/** @import { Person } from "../state/people.js" */

// A pause in typing, so that each letter is not a request.
const PAUSE_MS = 150;

export class PeoplePicker {
  /** @type {Map<string, Person>} */
  chosen = new Map();
  #field = h("input", {
    type: "search",
    class: "field",
    dir: "auto",
    maxlength: 255,
    placeholder: "Search by name or id",
    "aria-label": "Find people",
    autocomplete: "off",
    autofocus: true,
  });
  #chips = h("div", { class: "chosen" });
  #list = h("div", { class: "people", role: "group", "aria-label": "People" });
  #note = h("p", { class: "detail", role: "status" });
  element = h("div", { class: "picker" }, this.#field, this.#chips, this.#note, this.#list);

  #searches = 0;
  #searching = Promise.resolve();
  #options;

  /**
   * @param {object} options
   * @param {() => import("../../client/relay.js").Relay | null} options.client
   * @param {(id: string) => boolean} options.isOffered
   * @param {() => void} options.onChange
   */
  constructor(options) {
    this.#options = options;
    this.#field.addEventListener("input", () => this.#search(PAUSE_MS));
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
    this.#search(0);
  }

  /** For when the client is another tenant's. */
  restart() {
    this.chosen.clear();
    fill(this.#list);
    this.#showChosen();
    this.#search(PAUSE_MS);
  }

  /** @param {number} pauseMs */
  #search(pauseMs) {
    const number = ++this.#searches;
    const isLatest = () => number === this.#searches;
    this.#searching = sleep(pauseMs).then(async () => {
      if (!isLatest()) return;
      const { people, note } = await this.#find();
      if (!isLatest()) return;
      fill(this.#list, ...people.map((person) => this.#option(person)));
      setText(this.#note, note);
    });
  }

  async #find() {
    try {
      const page = await this.#options.client()?.users({ q: this.#field.value.toWellFormed() });
      if (!page) return { people: [], note: "" };
      const offered = page.users.filter(
        (user) => !user.disabled && this.#options.isOffered(user.id),
      );
      const people = offered.map(asPerson).sort((a, b) => a.name.localeCompare(b.name));
      const nobody = people.length ? "" : "Nobody found.";
      return { people, note: page.nextCursor ? "Type a name to find more people." : nobody };
    } catch (error) {
      if (error instanceof RelayError) return { people: [], note: error.message };
      throw error;
    }
  }

  /** @param {Person} person */
  #option(person) {
    const checked = this.chosen.has(person.id);
    const onchange = () => this.#toggle(person);
    const box = h("input", { type: "checkbox", value: person.id, checked, onchange });
    return h("label", { class: "person" }, ...personSummary(person), box);
  }

  /** @param {Person} person */
  #toggle(person) {
    if (!this.chosen.delete(person.id)) this.chosen.set(person.id, person);
    this.#showChosen();
  }

  #showChosen() {
    for (const box of this.#boxes()) box.checked = this.chosen.has(box.value);
    const chips = [...this.chosen.values()].map((person) => {
      const onclick = () => {
        this.#toggle(person);
        this.#field.focus();
      };
      const attributes = { type: "button", "aria-label": `Remove ${person.name}`, onclick };
      return h("button", attributes, h("bdi", { class: "name" }, person.name), icon("close"));
    });
    fill(this.#chips, ...chips);
    this.#options.onChange();
  }

  /** @param {KeyboardEvent} event */
  async #onKey(event) {
    if (event.isComposing) return;
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) {
      event.preventDefault();
      const stops = [this.#field, ...this.#boxes()];
      stops[stops.indexOf(/** @type {HTMLInputElement} */ (event.target)) + step]?.focus();
    } else if (event.key === "Enter" && event.target === this.#field && this.#field.value) {
      await this.#searching; // or a quick typist would pick from the last search
      const [first] = this.#boxes();
      if (first && !first.checked) first.click();
      this.#field.select();
    }
  }

  #boxes() {
    return [...this.#list.querySelectorAll("input")];
  }
}
