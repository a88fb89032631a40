/** Offers members while an `@name` is being typed. The focus stays in the field. */

import { randomKey } from "../../client/keys.js";
import { fill, h, setText } from "../parts/dom.js";
import { personSummary } from "../parts/person-row.js";

/** @import { Person } from "../state/people.js" */

const MOST_OFFERED = 6;
// Not the @ of an e-mail address or a link. One space lets a surname be typed.
const BEING_TYPED =
  /(?<![\p{sc=Latin}\p{sc=Cyrl}\p{sc=Grek}\p{N}_/])@((?:[^\s@]+(?: [^\s@]+)?)?)$/u;

export class MentionList {
  #list = h("ul", { id: `mentions-${randomKey()}`, role: "listbox", "aria-label": "Members" });
  #status = h("span", { class: "spoken", "aria-live": "polite" });
  element = h("div", { class: "mention-list" }, this.#list, this.#status);
  /** @type {Person[]} */
  #offered = [];
  #active = 0;
  #typed = "";
  #conversation;
  #input;

  /**
   * @param {import("../state/conversation.js").Conversation} conversation
   * @param {HTMLTextAreaElement} input
   */
  constructor(conversation, input) {
    this.#conversation = conversation;
    this.#input = input;
    input.ariaAutoComplete = "list";
    input.addEventListener("input", () => this.update());
    for (const type of ["blur", "click"]) input.addEventListener(type, () => this.#offer([]));
    this.#list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
    this.#offer([]);
  }

  update() {
    const { value, selectionStart } = this.#input;
    const typed = value.slice(0, selectionStart).match(BEING_TYPED)?.[1];
    this.#typed = typed ?? "";
    const isWanted = typed !== undefined && this.#input.matches(":focus");
    this.#offer(isWanted ? this.#find(typed) : []);
  }

  /** @param {string} key */
  takes(key) {
    const count = this.#offered.length;
    if (!count) return false;
    const step = { ArrowUp: -1, ArrowDown: 1 }[key];
    const person = this.#offered[this.#active];
    // After a whole id there is nothing to complete, and Enter means what it always does.
    const completes = key === "Tab" || (key === "Enter" && person.id !== this.#typed);
    if (step) this.#offer(this.#offered, (this.#active + step + count) % count);
    else if (completes) this.#pick(person);
    else if (/^(Escape|Enter|Home|End|Arrow.*)$/.test(key)) this.#offer([]);
    return Boolean(step) || completes || key === "Escape";
  }

  /** @param {string} typed */
  #find(typed) {
    const { members, history, people, me } = this.#conversation;
    // Only part of a large group's list is held, so those who have just written stand in.
    const writers = members.hasMore ? history.messages.flatMap((m) => m.senderId ?? []) : [];
    const ids = new Set([...members.all.map(({ userId }) => userId), ...writers]);
    ids.delete(me.id);
    const wanted = ` ${folded(typed)}`;
    return [...ids]
      .map((id) => people.get(id))
      .filter(({ id, name }) => ` ${folded(name)}\n ${folded(id)}`.includes(wanted))
      .sort((a, b) => +(b.id === typed) - +(a.id === typed) || a.name.localeCompare(b.name))
      .slice(0, MOST_OFFERED);
  }

  /** @param {Person} person */
  #pick({ id }) {
    const end = this.#input.selectionStart;
    this.#input.setRangeText(`${id} `, end - this.#typed.length, end, "end");
    this.#input.dispatchEvent(new Event("input"));
  }

  /** @param {Person[]} people */
  #offer(people, active = 0) {
    this.#offered = people;
    this.#active = active;
    const options = people.map((person, index) => {
      const attributes = { id: `${this.#list.id}-${index}`, role: "option", class: "person" };
      const state = { "aria-selected": `${index === active}`, onclick: () => this.#pick(person) };
      return h("li", { ...attributes, ...state }, ...personSummary(person));
    });
    fill(this.#list, ...options);
    this.#list.hidden = !people.length;
    this.#input.setAttribute("aria-controls", this.#list.id);
    if (options.length) this.#input.setAttribute("aria-activedescendant", options[active].id);
    else this.#input.removeAttribute("aria-activedescendant");
    options[active]?.scrollIntoView({ block: "nearest" });
    setText(this.#status, people.length ? `${people.length} to mention. Enter picks one.` : "");
  }
}

/** @param {string} text */
function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}
