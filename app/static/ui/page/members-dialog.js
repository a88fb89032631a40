import { problemLine, requestButton, showConfirmation, showDialog } from "../parts/dialog.js";
import { arrange, drawing, h, Views } from "../parts/dom.js";
import { personSummary } from "../parts/person-row.js";
import { PeoplePicker } from "./people-picker.js";

/** @import { Conversation } from "../state/conversation.js" */
/** @import { Person } from "../state/people.js" */

/**
 * @param {Element} parent
 * @param {Conversation} conversation
 */
export function showMembers(parent, conversation) {
  const { relay, people, members, me, ref } = conversation;
  const problem = problemLine();
  const list = h("ul", { class: "people", tabindex: 0, "aria-label": "Members" });
  const button = (/** @type {string} */ label, /** @type {() => void} */ onclick, style = "") =>
    h("button", { type: "button", class: `button ${style}`, onclick }, label);
  const more = button("Show more", () => conversation.showMoreMembers());
  const leave = button("Leave group", () => showLeaving(parent, conversation), "danger");
  const add = button("Add people", () => showAdding(parent, conversation), "primary");
  const actions = h("div", { class: "actions" }, more, leave, add);
  const dialog = showDialog(parent, "Members", list, problem, actions);

  /** @param {{ person: Person, isOnline: boolean, isOwner: boolean, mayRemove: boolean }} facts */
  function row({ person, isOnline, isOwner, mayRemove }) {
    const attributes = { class: "button", "aria-label": `Remove ${person.name}` };
    const remove = () => relay.removeMember(ref, person.id);
    const notes = [person.id === me.id && "You", isOwner && "Owner"];
    return [
      ...personSummary(person, { isOnline, notes }),
      mayRemove && requestButton(attributes, "Remove", problem, remove),
    ];
  }
  function newRow() {
    const element = h("li", { class: "person" });
    return { element, draw: drawing(element, row) };
  }

  /** @type {Views<ReturnType<typeof newRow>>} */
  const rows = new Views();
  function render() {
    if (!conversation.entry) return dialog.close();
    const { ownerId } = conversation.entry;
    const elements = members.all.map(({ userId }) => {
      const { element, draw } = rows.get(userId, newRow);
      const mayRemove = conversation.can("manage") && userId !== me.id;
      const isOnline = people.isOnline(userId);
      draw({ person: people.get(userId), isOnline, isOwner: userId === ownerId, mayRemove });
      return element;
    });
    rows.endPass();
    arrange(list, elements);
    more.hidden = !members.hasMore;
    add.hidden = !conversation.can("addMembers");
  }
  const signal = AbortSignal.any([dialog.signal, conversation.signal]);
  render();
  conversation.watch(render, signal);
  people.watch(render, signal);
}

/**
 * @param {Element} parent
 * @param {Conversation} conversation
 */
function showAdding(parent, { relay, members, ref }) {
  const problem = problemLine();
  const attributes = { class: "button primary", disabled: true };
  const add = requestButton(attributes, "Add", problem, async () => {
    for (const userId of picker.chosen.keys()) await relay.addMember(ref, userId);
    dialog.close();
  });
  const picker = new PeoplePicker({
    client: () => relay,
    isOffered: (id) => !members.all.some(({ userId }) => userId === id),
    onChange: () => add.toggleAttribute("disabled", !picker.chosen.size),
  });
  const actions = h("div", { class: "actions" }, add);
  const dialog = showDialog(parent, "Add people", picker.element, problem, actions);
}

/**
 * @param {Element} parent
 * @param {Conversation} conversation
 */
function showLeaving(parent, { relay, me, ref }) {
  const warning = "You will no longer see its messages, unless you are added again.";
  showConfirmation(parent, { title: "Leave this group?", warning, label: "Leave" }, async () => {
    await relay.removeMember(ref, me.id);
    location.assign("#/");
  });
}
