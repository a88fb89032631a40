import { arrange, h, setText, Views } from "../parts/dom.js";
import { icon } from "../parts/icons.js";
import { dateWithYear, dayName } from "../parts/times.js";
import { MessageView } from "./message.js";
import { Reading } from "./reading.js";
import { rowsOf } from "./rows.js";
import { ScrollPlace } from "./scroll-place.js";

/** @import { Conversation } from "../state/conversation.js" */
/** @import { Thread } from "../state/thread.js" */
/** @import { Row } from "./rows.js" */

// About a screen, so the next page is usually there before the reader is.
const LOAD_WITHIN_PX = 800;

export class Timeline {
  #start = h("p", { class: "start" });
  #rows = h("div", { class: "rows" });
  #unreadLine = h("div", { class: "divider unread" }, "New messages");
  // Not an ARIA live region, or a screen reader would read out each page of scroll-back.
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
  /** @type {unknown} */
  #revealed = null;
  /** @type {{ row: Row, view: MessageView }[]} */
  #shown = [];
  #conversation;
  #thread;
  #listing;
  #reading;

  /**
   * @param {Conversation} conversation
   * @param {Thread | null} thread if it shows only that
   * @param {AbortSignal} signal
   */
  constructor(conversation, thread, signal) {
    this.#conversation = conversation;
    this.#thread = thread;
    this.#listing = thread ?? conversation;
    if (thread) this.#scroller.ariaLabel = "Replies";
    this.#reading = new Reading((id) => this.#listing.markRead(id), signal);
    this.#scroller.addEventListener("keydown", (event) => this.#stepWithArrows(event));
    this.#scroller.addEventListener("scroll", () => this.#followScroll(), { passive: true });
    this.#listing.isFollowed = () => this.#place.isPinned && !document.hidden;
    document.addEventListener("visibilitychange", () => this.#showWhatWasMissed(), { signal });
  }

  async showLatest() {
    if (this.#jump.matches(":focus")) this.#scroller.focus();
    await this.#listing.showLatest();
    this.render();
    this.#place.pin();
  }

  focus() {
    this.#scroller.focus();
  }

  /** @param {() => void} giveFocusBack */
  editLast(giveFocusBack) {
    const last = this.#shown.findLast(({ row }) => row.may.edit);
    last?.view.edit(giveFocusBack);
    return last !== undefined;
  }

  render() {
    const { history, found } = this.#listing;
    this.#shown = [];
    this.#place.keep(() => {
      setText(this.#start, this.#startText());
      arrange(
        this.#rows,
        rowsOf(this.#conversation, this.#thread).flatMap((row) => this.#elementsOf(row)),
      );
    });
    this.#messages.endPass();
    this.#days.endPass();
    this.#place.showsNewest = !history.hasNewer;
    if (history.isLoaded && !this.#hasOpened) {
      this.#hasOpened = true;
      if (this.#unreadLine.isConnected) this.#place.reveal(this.#unreadLine);
    }
    if (found !== this.#revealed) this.#revealFound();
    this.#revealed = found;
    this.#followScroll();
    this.#reading.look();
  }

  #revealFound() {
    const view = this.#shown.find(({ row }) => row.isFound)?.view;
    if (!view) return;
    this.#place.reveal(view.element);
    const mark = view.element.querySelector("mark");
    const { bottom } = this.#scroller.getBoundingClientRect();
    if (mark && mark.getBoundingClientRect().bottom > bottom) this.#place.reveal(mark);
    view.focus();
  }

  /** @param {KeyboardEvent} event */
  #stepWithArrows(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const target = /** @type {Element} */ (event.target);
    if (!step || event.altKey || event.shiftKey || target.closest(".editor")) return;
    const messages = this.#shown.map(({ view }) => view.element);
    const from = messages.findIndex((message) => message.contains(target));
    const { bottom } = this.#scroller.getBoundingClientRect();
    const lastOnScreen = () => messages.findLast((m) => m.getBoundingClientRect().top < bottom);
    const next = from < 0 ? lastOnScreen() : messages[from + step];
    if (!next) return;
    event.preventDefault();
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
  }

  /** If the view stayed at the end, a returning reader would mark unseen messages as read. */
  #showWhatWasMissed() {
    const hasMissed = this.#listing.hasUnread && this.#unreadLine.isConnected;
    if (hasMissed && this.#listing.isFollowed()) this.#place.reveal(this.#unreadLine);
  }

  /** @param {Row} row */
  #elementsOf(row) {
    const view = this.#messages.get(row.key, () => {
      const made = new MessageView(this.#conversation, row);
      this.#reading.watch(made.end);
      return made;
    });
    view.show(row);
    this.#shown.push({ row, view });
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
    const { history } = this.#listing;
    if (this.#conversation.problem) return "";
    if (!history.isLoaded || history.hasOlder) return "Loading…";
    if (this.#thread) return "";
    if (history.archivedUntil)
      return `Messages up to ${dateWithYear(new Date(history.archivedUntil))} are in the archive.`;
    return history.messages.length ? "This is the start of the conversation." : "No messages yet.";
  }

  #followScroll() {
    const { history, hasUnread } = this.#listing;
    const { toStart, toEnd, isPinned } = this.#place;
    if (!this.#scroller.clientHeight) return; // hidden, so every distance is 0
    if (history.hasOlder && toStart < LOAD_WITHIN_PX) this.#listing.showMore("older");
    else if (history.hasNewer && toEnd < LOAD_WITHIN_PX) this.#listing.showMore("newer");
    const isAway = history.hasNewer || (!isPinned && (hasUnread || toEnd > LOAD_WITHIN_PX));
    this.#jump.hidden = !isAway;
    setText(this.#jumpLabel, hasUnread ? "New messages" : "Jump to latest");
  }
}
