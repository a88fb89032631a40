import { arrange, h, setText, Views } from "../parts/dom.js";
import { icon } from "../parts/icons.js";
import { dayName } from "../parts/times.js";
import { MessageView } from "./message.js";
import { Reading } from "./reading.js";
import { rowsOf } from "./rows.js";
import { ScrollPlace } from "./scroll-place.js";

/** @import { Conversation } from "../state/conversation.js" */
/** @import { Row } from "./rows.js" */

// About a screen, so the next page is usually there before the reader is.
const LOAD_WITHIN_PX = 800;

export class Timeline {
  #start = h("p", { class: "start" });
  #rows = h("div", { class: "rows" });
  #unreadLine = h("div", { class: "divider unread" }, "New messages");
  // Not live, or a screen reader would read out each page of scroll-back.
  #scroller = h(
    "div",
    { class: "scroller", role: "log", "aria-live": "off", "aria-label": "Messages", tabindex: 0 },
    this.#start,
    this.#rows,
  );
  #jumpLabel = h("span");
  #jump = h(
    "button",
    { type: "button", class: "jump", hidden: true, onclick: () => this.showLatest() },
    icon("down"),
    this.#jumpLabel,
  );
  element = h("div", { class: "timeline" }, this.#scroller, this.#jump);

  #place = new ScrollPlace(this.#scroller, this.#rows);
  /** @type {Views<MessageView>} */
  #messages = new Views();
  /** @type {Views<HTMLElement>} */
  #days = new Views();
  #hasOpened = false;
  #conversation;
  #reading;

  /**
   * @param {Conversation} conversation
   * @param {AbortSignal} signal
   */
  constructor(conversation, signal) {
    this.#conversation = conversation;
    this.#reading = new Reading((id) => conversation.markRead(id), signal);
    this.#scroller.addEventListener("scroll", () => this.#followScroll(), { passive: true });
    conversation.isFollowed = () => this.#place.isPinned && !document.hidden;
    document.addEventListener("visibilitychange", () => this.#showWhatWasMissed(), { signal });
  }

  async showLatest() {
    if (this.#jump.matches(":focus")) this.#scroller.focus();
    await this.#conversation.showLatest();
    this.render();
    this.#place.pin();
  }

  render() {
    const { history } = this.#conversation;
    this.#place.keep(() => {
      setText(this.#start, this.#startText());
      arrange(
        this.#rows,
        rowsOf(this.#conversation).flatMap((row) => this.#elementsOf(row)),
      );
    });
    this.#messages.endPass();
    this.#days.endPass();
    this.#place.showsNewest = !history.hasNewer;
    if (history.isLoaded && !this.#hasOpened) {
      this.#hasOpened = true;
      if (this.#unreadLine.isConnected) this.#place.reveal(this.#unreadLine);
    }
    this.#followScroll();
    this.#reading.look();
  }

  /** Left at the end, a reader who comes back would have read it all without seeing it. */
  #showWhatWasMissed() {
    const hasMissed = this.#conversation.hasUnread && this.#unreadLine.isConnected;
    if (hasMissed && this.#conversation.isFollowed()) this.#place.reveal(this.#unreadLine);
  }

  /** @param {Row} row */
  #elementsOf(row) {
    // By sender and clientId, so that a pending message and the stored one are the same element.
    const view = this.#messages.get(`${row.sender.id}/${row.clientId}`, () => {
      const made = new MessageView(this.#conversation, row.clientId);
      this.#reading.watch(made.end);
      return made;
    });
    view.show(row);
    const day = row.startsDay ? [this.#dayLine(row)] : [];
    return [...day, ...(row.startsUnread ? [this.#unreadLine] : []), view.element];
  }

  /** @param {Row} row */
  #dayLine(row) {
    const line = this.#days.get(row.id ?? row.clientId, () => h("div", { class: "divider day" }));
    setText(line, dayName(new Date(row.createdAt)));
    return line;
  }

  #startText() {
    const { history, problem } = this.#conversation;
    if (problem) return "";
    if (!history.isLoaded || history.hasOlder) return "Loading…";
    return history.messages.length ? "This is the start of the conversation." : "No messages yet.";
  }

  #followScroll() {
    const { history, hasUnread } = this.#conversation;
    const { toStart, toEnd, isPinned } = this.#place;
    if (!this.#scroller.clientHeight) return; // hidden, so every distance is 0
    if (history.hasOlder && toStart < LOAD_WITHIN_PX) this.#conversation.showMore("older");
    else if (history.hasNewer && toEnd < LOAD_WITHIN_PX) this.#conversation.showMore("newer");
    const isAway = history.hasNewer || (!isPinned && (hasUnread || toEnd > LOAD_WITHIN_PX));
    this.#jump.hidden = !isAway;
    setText(this.#jumpLabel, hasUnread ? "New messages" : "Jump to latest");
  }
}
