/** The signed-in page: the sidebar, and the conversation that the address names. */

import { ConversationView } from "../conversation/view.js";
import { connectionIndicator } from "../parts/connection.js";
import { fill, h } from "../parts/dom.js";
import { iconButton } from "../parts/icons.js";
import { Conversation } from "../state/conversation.js";
import { Inbox } from "../state/inbox.js";
import { showMembers } from "./members-dialog.js";
import { showNewConversation } from "./new-conversation.js";
import { currentPlace, linkTo } from "./route.js";
import { Sidebar } from "./sidebar.js";
import { Tenants } from "./tenants.js";

/** @import { Session } from "../state/session.js" */

// As in styles/page.css.
const isPhone = matchMedia("(width < 720px)");
// There, focusing the composer would raise a keyboard over what the person came to read.
const isTouch = matchMedia("(pointer: coarse)");

export class Chat {
  element = h("main", { class: "chat" });
  #pane = h("div", { class: "pane" });
  #closeConversation = new AbortController();
  #session;
  #inbox;
  #tenants;
  #onSignOut;

  /**
   * @param {Session} session
   * @param {import("../../client/credentials.js").GetToken} getToken
   * @param {() => Promise<void>} onSignOut
   */
  constructor(session, getToken, onSignOut) {
    this.#session = session;
    this.#inbox = new Inbox(session);
    this.#tenants = new Tenants(session, getToken);
    this.#onSignOut = onSignOut;
  }

  /** Once the session is ready. */
  start() {
    const { signal, me } = this.#session;
    const sidebar = new Sidebar(this.#session, this.#inbox, {
      onNew: () => showNewConversation(this.element, me, this.#tenants),
      onSignOut: this.#onSignOut,
    });
    fill(this.element, h("h1", { class: "spoken" }, "Relay"), sidebar.element, this.#pane);
    const [latest] = this.#inbox.entries;
    if (latest && !currentPlace() && !isPhone.matches)
      history.replaceState(null, "", linkTo(latest));
    addEventListener("hashchange", () => this.#route(sidebar), { signal });
    signal.addEventListener("abort", () => this.#closeConversation.abort());
    this.#inbox.watch(() => this.#showCount(), signal);
    this.#route(sidebar);
  }

  #showCount() {
    const count = this.#inbox.unreadCount;
    const { name } = this.#session.people.get(this.#session.me.id);
    document.title = `${count ? `(${count > 999 ? "999+" : count}) ` : ""}Relay · ${name}`;
  }

  /** @param {Sidebar} sidebar */
  #route(sidebar) {
    this.#closeConversation.abort();
    this.#closeConversation = new AbortController();
    const { signal } = this.#closeConversation;
    const place = currentPlace();
    const hadFocus = this.#pane.contains(document.activeElement);
    this.element.classList.toggle("has-conversation", place !== null);
    sidebar.select(place?.id ?? null);
    fill(
      this.#pane,
      !place && h("p", { class: "empty" }, "Choose a conversation to read it here."),
    );
    if (!place) return hadFocus && sidebar.focus();

    const session = this.#tenants.enter(place.tenant);
    const show = () => {
      if (session.refusal) {
        const back = h("a", { href: "#/" }, "Back to the inbox");
        fill(this.#pane, h("p", { class: "empty" }, `${session.refusal} `, back));
      } else if (session.isReady && !this.#pane.firstChild) {
        this.#open(new Conversation(session, place.id, signal));
      }
    };
    show();
    session.watch(show, signal);
  }

  /** @param {Conversation} conversation */
  #open(conversation) {
    const back = iconButton("back", "Back to the inbox", () => location.assign("#/"));
    back.classList.add("back");
    const members = iconButton("members", "Members", () => showMembers(this.#pane, conversation));
    members.hidden = true;
    conversation.watch(() => {
      members.hidden = conversation.entry?.kind !== "group";
    }, conversation.signal);
    const after = [connectionIndicator(this.#session, conversation.signal), members];
    const view = new ConversationView(conversation, { before: [back], after });
    fill(this.#pane, view.element);
    if (!isTouch.matches) view.focus();
  }
}
