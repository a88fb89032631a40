import { randomKey } from "../../client/keys.js";
import { History } from "./history.js";
import { unlessAbsent } from "./queue.js";

/** The replies to one message. Its conversation keeps it current. */
export class Thread {
  // One read mark covers a conversation, so reading a thread would pass over what came between.
  hasUnread = false;
  firstUnreadId = null;
  found = null;
  isFollowed = () => false;
  #key = randomKey();
  #conversation;

  /**
   * @param {import("./conversation.js").Conversation} conversation
   * @param {string} rootId
   */
  constructor(conversation, rootId) {
    this.#conversation = conversation;
    this.rootId = rootId;
    this.history = new History(async (query) => {
      const page = await unlessAbsent(conversation.relay.replies(rootId, query));
      return page ?? { messages: [], nextCursor: null, newerCursor: null };
    });
    this.#once("open", () => this.history.loadLatest());
  }

  markRead() {}

  /** @param {"older" | "newer"} side */
  showMore(side) {
    this.#once(side, () => this.history.extend(side));
  }

  async showLatest() {
    if (this.history.hasNewer) await this.#once("latest", () => this.history.loadLatest());
  }

  /**
   * @param {string} name
   * @param {() => unknown} fetch
   */
  #once(name, fetch) {
    return this.#conversation.once(`${name} ${this.#key}`, fetch);
  }
}
