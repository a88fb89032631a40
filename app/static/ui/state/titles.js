export const MAX_TITLE_CHARACTERS = 255;

/** @param {import("../../client/types.js").InboxEntry} entry a group's */
export function titleOf({ title, slug }) {
  return title ?? slug ?? "Untitled group";
}
