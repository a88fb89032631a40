/** A whole conversation, as both the page and the widget show it. */

import { avatar, groupAvatar, nameAndBadge } from "../parts/avatar.js";
import { drawing, h, setText } from "../parts/dom.js";
import { plain } from "../parts/formatting.js";
import { Draft } from "../state/drafts.js";
import { titleOf } from "../state/titles.js";
import { Composer } from "./composer.js";
import { names } from "./rows.js";
import { Timeline } from "./timeline.js";

/** @import { Conversation } from "../state/conversation.js" */
/** @import { Person } from "../state/people.js" */

export class ConversationView {
  #title = h("div", { class: "title" });
  #typing = h("p", { class: "typing" });
  #problem = h("p", { class: "problem", role: "alert" });
  #announcer = h("div", { class: "spoken", "aria-live": "polite" });
  #drawTitle = drawing(this.#title, title);
  #conversation;
  #timeline;
  #composer;

  /**
   * @param {Conversation} conversation
   * @param {{ before?: Node[], after?: Node[] }} controls what goes on each side of the title
   */
  constructor(conversation, { before = [], after = [] }) {
    const { me, ref, signal } = conversation;
    this.#conversation = conversation;
    this.#timeline = new Timeline(conversation, signal);
    this.#composer = new Composer({
      draft: new Draft(me, ref),
      onTyping: () => conversation.typing.announce(),
      onSend: (body) => {
        conversation.send(body);
        this.#timeline.showLatest();
      },
    });
    this.element = h(
      "section",
      { class: "conversation", "aria-label": "Conversation" },
      h("header", { class: "bar" }, ...before, this.#title, ...after),
      this.#timeline.element,
      h("footer", {}, this.#problem, this.#typing, this.#composer.element),
      this.#announcer,
    );
    conversation.onArrival = ({ senderId, body }) => {
      const line = h("p", {}, `${conversation.people.get(senderId).name}: ${plain(body)}`);
      this.#announcer.replaceChildren(line);
    };
    conversation.watch(() => this.#render(), signal);
    conversation.people.watch(() => this.#render(), signal);
  }

  focus() {
    this.#composer.focus();
  }

  #render() {
    const conversation = this.#conversation;
    const { entry, people, members, problem } = conversation;
    const peer = entry?.peer ? people.get(entry.peer.id) : conversation.stranger;
    const isOnline = peer !== null && people.isOnline(peer.id);
    const count = `${members.all.length}${members.hasMore ? "+" : ""}`;
    const group = members.all.length ? `${count} ${count === "1" ? "member" : "members"}` : "";
    const presence = isOnline ? "Online" : "Offline";
    const tenant = conversation.me.kind === "operator" && conversation.me.tenant;
    const detail = [tenant, peer ? presence : group].filter(Boolean).join(" · ");
    this.#drawTitle({ name: entry && titleOf(entry), peer, isOnline, detail });

    const typists = conversation.typing.userIds;
    const verb = typists.length === 1 ? "is" : "are";
    setText(this.#typing, typists.length ? `${names(conversation, typists)} ${verb} typing…` : "");
    setText(this.#problem, problem ?? "");
    this.#composer.element.hidden = problem !== null;
    this.#timeline.render();
  }
}

/** @param {{ name: string | null, peer: Person | null, isOnline: boolean, detail: string }} facts */
function title({ name, peer, isOnline, detail }) {
  if (!peer && !name) return [];
  const heading = peer ? nameAndBadge(peer) : [h("bdi", { class: "name" }, name)];
  return [
    peer ? avatar(peer, isOnline) : groupAvatar(),
    h("div", { class: "lines" }, h("h2", {}, ...heading), h("p", { class: "detail" }, detail)),
  ];
}
