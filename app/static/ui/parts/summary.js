import { plain } from "./formatting.js";

/**
 * A message in one line, for the inbox, a quotation or a screen reader.
 * @param {import("../../client/types.js").Message} message
 * @param {(id: string) => import("../state/people.js").Person} [personOf] to name whom it mentions
 */
export function summary({ body, mentions = [], attachments = [] }, personOf) {
  if (body === null) return "This message was deleted.";
  if (body) return plain(body, { mentioned: personOf && mentions.map(personOf) });
  return attachments.length === 1 ? attachments[0].name : `${attachments.length} files`;
}
