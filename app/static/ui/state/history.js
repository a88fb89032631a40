import { PAGE_SIZE } from "./session.js";

/** @import { HistoryQuery, InboxEntry, Message, MessagePage } from "../../client/types.js" */

// Several screens each way. Holding no more keeps scrolling as quick after 5,000 as after 50.
const MOST_KEPT = 300;
const BEFORE_ALL = "00000000-0000-0000-0000-000000000000";

/** An unbroken stretch of a conversation or a thread, which slides as the reader scrolls. */
export class History {
  /** @type {Message[]} Oldest first. */
  messages = [];
  hasOlder = false;
  hasNewer = false;
  isLoaded = false;
  /** @type {string | null} The time of the newest message that is in the archive. */
  archivedUntil = null;
  #fetchPage;

  /** @param {(query: HistoryQuery) => Promise<MessagePage>} fetchPage */
  constructor(fetchPage) {
    this.#fetchPage = fetchPage;
  }

  /**
   * Loads the latest messages, or those around the first unread one, whose id it returns.
   * Counting back finds that even for a member who joined late and has no read mark.
   * @param {InboxEntry} entry
   * @param {string} userId
   */
  async open({ lastMessage, unreadCount }, userId) {
    const isCounted = (/** @type {Message} */ message) =>
      message.senderId !== userId && !message.deletedAt && message.id <= (lastMessage?.id ?? "");
    /** @type {Message[]} */
    let messages = [];
    /** @type {string | null} */
    let before = null;
    do {
      const page = await this.#fetch({ before });
      messages = [...page.messages, ...messages];
      before = page.nextCursor;
    } while (before && messages.filter(isCounted).length < unreadCount);
    this.#replace(messages, before !== null);
    return unreadCount ? (messages.filter(isCounted).slice(-unreadCount)[0]?.id ?? null) : null;
  }

  async loadLatest() {
    const page = await this.#fetch({});
    this.#replace(page.messages, page.nextCursor !== null);
  }

  /** @param {string} messageId */
  async loadAround(messageId) {
    if (this.find(messageId)) return;
    const page = await this.#fetch({ around: messageId });
    this.#replace(page.messages, page.nextCursor !== null);
    this.hasNewer = page.newerCursor !== null;
  }

  /** Fetches the same stretch again, after a change that no event spells out. */
  async refresh() {
    /** @type {Message[]} */
    const messages = [];
    /** @type {string | null} */
    let after = (this.hasOlder && this.messages[0]?.id) || BEFORE_ALL;
    do {
      const page = await this.#fetch({ after });
      messages.push(...page.messages);
      after = page.nextCursor;
    } while (after && after < this.newestId);
    this.#replace(messages, this.hasOlder);
    this.hasNewer ||= after !== null;
  }

  /** @param {"older" | "newer"} side */
  async extend(side) {
    if (!(side === "older" ? this.hasOlder : this.hasNewer)) return;
    const from = side === "older" ? { before: this.messages[0]?.id } : { after: this.newestId };
    const page = await this.#fetch(from);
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
   * @param {boolean} isFollowed whether the reader is at the end, so the oldest can be dropped
   */
  append(message, isFollowed) {
    if (this.hasNewer || message.id <= this.newestId) return;
    this.messages.push(message);
    if (isFollowed) this.#dropOldest();
    else this.#dropNewest();
  }

  /** @param {(message: Message) => Message} revise */
  revise(revise) {
    this.messages = this.messages.map(revise);
  }

  /** @param {string} messageId */
  find(messageId) {
    return this.messages.find(({ id }) => id === messageId);
  }

  clear() {
    this.#replace([], false);
  }

  get newestId() {
    return this.messages.at(-1)?.id ?? "";
  }

  /** @param {HistoryQuery} query */
  async #fetch(query) {
    const page = await this.#fetchPage({ ...query, limit: PAGE_SIZE });
    this.archivedUntil = page.archivedUntil ?? null;
    return page;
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
