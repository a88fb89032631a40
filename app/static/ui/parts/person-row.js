import { avatar, nameAndBadge } from "./avatar.js";
import { h } from "./dom.js";

/**
 * The id is shown too, since two people can have one name.
 * @param {import("../state/people.js").Person} person
 * @param {{ isOnline?: boolean, notes?: (string | false)[] }} [more]
 */
export function personSummary(person, { isOnline, notes = [] } = {}) {
  const detail = [...notes, person.id].filter(Boolean).join(" · ");
  return [
    avatar(person, isOnline),
    h(
      "span",
      { class: "lines" },
      h("span", {}, ...nameAndBadge(person)),
      h("span", { class: "detail" }, h("span", { class: "clipped" }, detail)),
    ),
  ];
}
