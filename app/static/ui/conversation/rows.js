/** What the timeline shows of each message, stored or still on its way. */

/** @import { Conversation } from "../state/conversation.js" */
/** @import { Person } from "../state/people.js" */

/**
 * @typedef {{ state: "pending" | "failed" | "sent" | "seen", text: string }} Delivery
 *
 * @typedef {object} Row
 * @property {string | null} id null until the message is in the history
 * @property {string} clientId
 * @property {Person} sender
 * @property {string} body
 * @property {string} createdAt
 * @property {boolean} startsDay
 * @property {boolean} startsUnread
 * @property {boolean} startsGroup
 * @property {Delivery | null} delivery
 */

const GROUP_GAP_MS = 5 * 60 * 1000;
const NAMES_SHOWN = 3;
const list = new Intl.ListFormat("en");

/**
 * @param {Conversation} conversation
 * @returns {Row[]}
 */
export function rowsOf(conversation) {
  const { history, outgoing, people, me } = conversation;
  const newest = history.hasNewer ? undefined : history.messages.at(-1);
  const stored = history.messages.map((message) => ({
    ...message,
    delivery:
      message === newest && message.senderId === me.id ? receipt(conversation, message.id) : null,
  }));
  const unsent = (history.hasNewer ? [] : outgoing.all).map((send) => ({
    ...send,
    id: null,
    senderId: me.id,
    delivery: progress(send),
  }));
  return [...stored, ...unsent].map((message, index, all) => {
    const previous = all[index - 1];
    const time = new Date(message.createdAt);
    const before = new Date(previous?.createdAt ?? 0);
    const startsDay = time.toDateString() !== before.toDateString();
    const startsUnread = message.id !== null && message.id === conversation.firstUnreadId;
    const follows = previous?.senderId === message.senderId && +time - +before < GROUP_GAP_MS;
    const startsGroup = startsDay || startsUnread || !follows;
    return {
      ...message,
      sender: people.get(message.senderId),
      startsDay,
      startsUnread,
      startsGroup,
    };
  });
}

/**
 * Each name is isolated, so one written right to left cannot reorder the sentence around it.
 * @param {Conversation} conversation
 * @param {string[]} userIds
 */
export function names({ people }, userIds) {
  if (userIds.length > NAMES_SHOWN) return `${userIds.length} people`;
  return list.format(userIds.map((id) => `\u2068${people.get(id).name}\u2069`));
}

/**
 * @param {Conversation} conversation
 * @param {string} messageId
 * @returns {Delivery}
 */
function receipt(conversation, messageId) {
  const readers = conversation.members
    .readersOf(messageId)
    .filter((id) => id !== conversation.me.id);
  if (!readers.length) return { state: "sent", text: "Sent" };
  const isDirect = conversation.entry?.kind === "direct";
  return { state: "seen", text: isDirect ? "Seen" : `Seen by ${names(conversation, readers)}` };
}

/**
 * @param {{ problem: string | null, storedAs: string | null }} send
 * @returns {Delivery}
 */
function progress({ problem, storedAs }) {
  if (problem) return { state: "failed", text: `Not sent. ${problem}` };
  return storedAs ? { state: "sent", text: "Sent" } : { state: "pending", text: "Sending…" };
}
