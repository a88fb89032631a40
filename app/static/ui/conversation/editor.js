import { problemLine, requestButton } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { Field } from "./field.js";

/**
 * Takes a message's place while it is edited. If saving fails, the text stays.
 * @param {import("../state/conversation.js").Conversation} conversation
 * @param {{ id: string, body: string, hasFiles: boolean }} message
 * @param {() => void} onClose
 */
export function editor(conversation, { id, body, hasFiles }, onClose) {
  const problem = problemLine();
  const save = requestButton({ class: "button primary" }, "Save", problem, async () => {
    if (field.text !== body) await conversation.relay.editMessage(id, { body: field.text });
    onClose();
  });
  const field = new Field(conversation, {
    label: "Edit message",
    onInput: () => {
      save.disabled = field.isTooLong || (!field.text && !hasFiles);
    },
    keys: { Enter: () => save.click(), Escape: onClose },
  });
  field.text = body;
  const cancel = h("button", { type: "button", class: "button", onclick: onClose }, "Cancel");
  const actions = h("div", { class: "actions" }, cancel, save);
  const element = h("div", { class: "editor" }, field.element, problem, actions);
  return { element, focus: () => field.input.focus({ preventScroll: true }) };
}
