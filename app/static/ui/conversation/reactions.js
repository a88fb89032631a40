import { arrange, h, setText, Views } from "../parts/dom.js";

/** @typedef {{ emoji: string, count: number, isMine: boolean }} Tally */

/** A message's reactions. Each keeps its button, and so the focus, while its count changes. */
export class Reactions {
  element = h("div", { class: "reactions" });
  /** @type {Views<HTMLButtonElement>} */
  #chips = new Views();
  #onReact;

  /** @param {(emoji: string, isWanted: boolean) => void} onReact */
  constructor(onReact) {
    this.#onReact = onReact;
  }

  /** @param {Tally[]} tallies */
  show(tallies) {
    const chips = tallies.map(({ emoji, count, isMine }) => {
      const chip = this.#chips.get(emoji, () => {
        const onclick = () => this.#onReact(emoji, chip.ariaPressed !== "true");
        return h("button", { type: "button", onclick }, `${emoji} `, h("span"));
      });
      setText(chip.children[0], `${count}`);
      chip.ariaPressed = `${isMine}`;
      return chip;
    });
    this.#chips.endPass();
    arrange(this.element, chips);
  }
}
