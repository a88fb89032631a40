/** One message. It is drawn in parts, so a change to one leaves a selection in another alone. */

import { avatar, nameAndBadge } from "../parts/avatar.js";
import { drawing, h } from "../parts/dom.js";
import { format } from "../parts/formatting.js";
import { icon } from "../parts/icons.js";
import { clockTime, fullTime } from "../parts/times.js";

/** @import { Conversation } from "../state/conversation.js" */
/** @import { Person } from "../state/people.js" */
/** @import { Delivery, Row } from "./rows.js" */

export class MessageView {
  #heading = h("div", { class: "heading" });
  #body = h("div", { class: "body" });
  #delivery = h("div", { class: "delivery" });
  /** When this is on screen, the message has been read to its end. */
  end = h("span", { class: "end" });
  element = h("article", { class: "message" }, this.#heading, this.#body, this.#delivery, this.end);

  #drawHeading = drawing(this.#heading, heading);
  #drawBody = drawing(this.#body, format);
  #drawDelivery;

  /**
   * @param {Conversation} conversation
   * @param {string} clientId
   */
  constructor(conversation, clientId) {
    this.#drawDelivery = drawing(this.#delivery, (/** @type {Delivery | null} */ delivery) => {
      if (delivery?.state !== "failed") return delivery ? progress(delivery) : [];
      const { outgoing } = conversation;
      return [
        h("span", { role: "alert" }, delivery.text),
        h("button", { type: "button", onclick: () => outgoing.retry(clientId) }, "Retry"),
        h("button", { type: "button", onclick: () => outgoing.discard(clientId) }, "Discard"),
      ];
    });
  }

  /** @param {Row} row */
  show({ id, sender, createdAt, body, startsGroup, delivery }) {
    this.#drawHeading({ sender, createdAt, startsGroup });
    this.#drawBody(body);
    this.#drawDelivery(delivery);
    this.element.classList.toggle("starts-group", startsGroup);
    this.element.classList.toggle("pending", !id);
    this.element.classList.toggle("failed", delivery?.state === "failed");
    if (id) this.end.dataset.id = id;
  }
}

/** @param {{ sender: Person, createdAt: string, startsGroup: boolean }} facts */
function heading({ sender, createdAt, startsGroup }) {
  const date = new Date(createdAt);
  const time = h("time", { datetime: createdAt, title: fullTime(date) }, clockTime(date));
  if (startsGroup) return [avatar(sender), ...nameAndBadge(sender), time];
  return [h("bdi", { class: "spoken" }, sender.name), time];
}

/** @param {Delivery} delivery */
function progress({ state, text }) {
  return [state !== "pending" && icon(state === "seen" ? "seen" : "check"), h("span", {}, text)];
}
