import { PAGE_SIZE } from "./session.js";

/** @import { Member, ReadMark } from "../../client/types.js" */

/** A conversation's members, as many pages of them as have been asked for, with their read marks. */
export class Members {
  /** @type {Member[]} */
  all = [];
  hasMore = false;
  #pages = 1;
  #session;

  /** @param {import("./session.js").Session} session */
  constructor(session) {
    this.#session = session;
  }

  /** @param {string} conversationId */
  async load(conversationId) {
    const all = [];
    /** @type {string | null} */
    let cursor = null;
    for (let count = 0; count < this.#pages && (cursor || !count); count++) {
      const page = await this.#session.relay.members(conversationId, { cursor, limit: PAGE_SIZE });
      all.push(...page.members);
      cursor = page.nextCursor;
    }
    for (const { userId, name, kind } of all)
      this.#session.people.learn({ id: userId, name, kind });
    this.all = all;
    this.hasMore = cursor !== null;
  }

  wantMore() {
    this.#pages += 1;
  }

  /** @param {ReadMark} mark */
  moveMark({ userId, messageId }) {
    const member = this.all.find((candidate) => candidate.userId === userId);
    if (member && messageId > (member.lastReadMessageId ?? ""))
      member.lastReadMessageId = messageId;
  }

  /**
   * Empty in a group so large that the feed does not carry others' read marks.
   * @param {string} messageId
   */
  readersOf(messageId) {
    if (this.hasMore || this.all.length > PAGE_SIZE) return [];
    const readers = this.all.filter((member) => (member.lastReadMessageId ?? "") >= messageId);
    return readers.map((member) => member.userId);
  }
}
