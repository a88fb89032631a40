import { PAGE_SIZE } from "./session.js";

/** @import { InboxEntry, Message } from "../../client/types.js" */

// Several screens each way. Holding no more keeps scrolling as quick after 5,000 as after 50.
const MOST_KEPT = 300;

/** An unbroken stretch of a conversation's messages, which slides as the reader scrolls. */
export class History {
  /** @type {Message[]} Oldest first. */
  messages = [];
  hasOlder = false;
  hasNewer = false;
  isLoaded = false;
  #relay;
  #conversationId = "";

  /** @param {import("../../client/relay.js").Relay} relay */
  constructor(relay) {
    this.#relay = relay;
  }

  /**
   * Loads the latest messages, or those around the first unread one, whose id it returns.
   * Counting back finds that even for a member who joined late and has no read mark.
   * @param {InboxEntry} entry
   * @param {string} userId
   */
  async open({ id, lastMessage, unreadCount }, userId) {
    const isCounted = (/** @type {Message} */ message) =>
      message.senderId !== userId && message.id <= (lastMessage?.id ?? "");
    /** @type {Message[]} */
    let messages = [];
    /** @type {string | null} */
    let before = null;
    do {
      const page = await this.#relay.history(id, { before, limit: PAGE_SIZE });
      messages = [...page.messages, ...messages];
      before = page.nextCursor;
    } while (before && messages.filter(isCounted).length < unreadCount);
    this.#conversationId = id;
    this.#replace(messages, before !== null);
    return unreadCount ? (messages.filter(isCounted).slice(-unreadCount)[0]?.id ?? null) : null;
  }

  async loadLatest() {
    const page = await this.#relay.history(this.#conversationId, { limit: PAGE_SIZE });
    this.#replace(page.messages, page.nextCursor !== null);
  }

  /** @param {"older" | "newer"} side */
  async extend(side) {
    const from = side === "older" ? { before: this.messages[0]?.id } : { after: this.newestId };
    const page = await this.#relay.history(this.#conversationId, { ...from, limit: PAGE_SIZE });
    if (side === "older") {
      this.messages.unshift(...page.messages);
      this.hasOlder = page.nextCursor !== null;
      this.#dropNewest();
    } else {
      this.messages.push(...page.messages);
      this.hasNewer = page.nextCursor !== null;
      this.#dropOldest();
    }
  }

  /**
   * @param {Message} message from the feed
   * @param {boolean} isFollowed whether the reader is at the end, so that the other can be dropped
   */
  append(message, isFollowed) {
    if (this.hasNewer || message.id <= this.newestId) return;
    this.messages.push(message);
    if (isFollowed) this.#dropOldest();
    else this.#dropNewest();
  }

  clear() {
    this.#replace([], false);
  }

  get newestId() {
    return this.messages.at(-1)?.id ?? "";
  }

  /**
   * @param {Message[]} messages up to the newest
   * @param {boolean} hasOlder
   */
  #replace(messages, hasOlder) {
    Object.assign(this, { messages, hasOlder, hasNewer: false, isLoaded: true });
    this.#dropNewest();
  }

  #dropNewest() {
    if (this.messages.splice(MOST_KEPT).length) this.hasNewer = true;
  }

  #dropOldest() {
    if (this.messages.splice(0, this.messages.length - MOST_KEPT).length) this.hasOlder = true;
  }
}
