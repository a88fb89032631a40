import { unlessAbsent } from "./queue.js";

/** @import { Message } from "../../client/types.js" */

/** The messages that replies answer, which may be far from the stretch of history that is held. */
export class Roots {
  /** @type {Map<string, Message | null>} Null while it is fetched, or if it has been archived. */
  #known = new Map();
  #conversation;

  /** @param {import("./conversation.js").Conversation} conversation */
  constructor(conversation) {
    this.#conversation = conversation;
  }

  /** @param {string} id */
  get(id) {
    if (!this.#known.has(id)) {
      const held = this.#conversation.history.find(id);
      this.#known.set(id, held ?? null);
      if (!held) this.#conversation.once(`root ${id}`, () => this.#fetch(id));
    }
    return this.#known.get(id) ?? null;
  }

  /** @param {(message: Message) => Message} revise */
  revise(revise) {
    for (const [id, root] of this.#known) if (root) this.#known.set(id, revise(root));
  }

  clear() {
    this.#known.clear();
  }

  /** @param {string} id */
  async #fetch(id) {
    this.#known.set(id, await unlessAbsent(this.#conversation.relay.message(id)));
  }
}
