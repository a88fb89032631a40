/** Plain text with a search's matches marked, and mentions shown by name. */

import { h } from "./dom.js";

/** @import { Match } from "../../client/types.js" */
/** @import { Person } from "../state/people.js" */
/** @typedef {{ matches?: Match[], mentioned?: Person[], myId?: string }} Extras */

// As on the server: not inside an e-mail address or a longer name, except in a script whose words
// touch one another.
const LETTER = String.raw`(?![\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}])[\p{L}\p{N}_]`;
const AT_SIGN = new RegExp(`(?<!${LETTER})@`, "gu");
const NAME_GOES_ON = new RegExp(`^${LETTER}[.+|@-]?${LETTER}`, "u");

export class MarkedText {
  #body;
  #matches;
  #mentioned;
  #myId;

  /**
   * @param {string} body
   * @param {Extras} extras
   */
  constructor(body, { matches = [], mentioned = [], myId }) {
    const characters = matches.length ? [...body] : [];
    const inUnits = (/** @type {number} */ place) => characters.slice(0, place).join("").length;
    this.#body = body;
    this.#matches = matches.map(({ start, end }) => [inUnits(start), inUnits(end)]);
    this.#mentioned = mentioned.toSorted((a, b) => b.id.length - a.id.length);
    this.#myId = myId;
  }

  /**
   * A part of the body, between two places in UTF-16 units.
   * @param {number} from
   * @param {number} to
   */
  literal(from, to) {
    const piece = (/** @type {number} */ start, /** @type {number} */ end) =>
      this.#body.slice(start, end).replaceAll("\r\n", "\n");
    const nodes = [];
    let place = from;
    for (const [start, end] of this.#matchesWithin(from, to)) {
      nodes.push(piece(place, start), h("mark", {}, piece(start, end)));
      place = end;
    }
    return [...nodes, piece(place, to)];
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  withMentions(from, to) {
    const text = this.#body.slice(from, to);
    const nodes = [];
    let place = from;
    for (const { index } of this.#mentioned.length ? text.matchAll(AT_SIGN) : []) {
      const person = this.#mentioned.find(
        ({ id }) =>
          text.startsWith(id, index + 1) && !NAME_GOES_ON.test(text.slice(index + id.length)),
      );
      const start = from + index;
      if (!person || start < place) continue;
      nodes.push(...this.literal(place, start));
      place = start + 1 + person.id.length;
      const name = h("bdi", {}, `@${person.name}`);
      const attributes = { class: person.id === this.#myId ? "mention me" : "mention" };
      const shown = this.#matchesWithin(start, place).length ? h("mark", {}, name) : name;
      nodes.push(h("span", { ...attributes, title: `@${person.id}` }, shown));
    }
    return [...nodes, ...this.literal(place, to)];
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #matchesWithin(from, to) {
    return this.#matches
      .map(([start, end]) => [Math.max(start, from), Math.min(end, to)])
      .filter(([start, end]) => start < end);
  }
}
