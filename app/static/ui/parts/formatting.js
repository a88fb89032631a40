/** A message's text as elements: code, bold, italics and links. Anything else stays as typed. */

import { h } from "./dom.js";
import { MarkedText } from "./marks.js";

/** @import { Extras } from "./marks.js" */

// A mark counts only at the edge of a word, so snake_case and 2*3*4 are left alone.
// Its reach is bounded, or a message of nothing but opening marks would take quadratic time.
const INLINE = new RegExp(
  [
    /(?<!`)`(?<code>[^`\n]+)`(?!`)/u,
    /(?<![\p{L}\p{N}])(?<url>https?:\/\/[^\s<>"`\p{Cf}]+)/u,
    /(?<![\p{L}\p{N}*\\])\*\*(?<bold>[^\s*](?:[^\n]{0,400}?[^\s])??)\*\*(?![\p{L}\p{N}*])/u,
    /(?<![\p{L}\p{N}*_\\])(?<mark>[*_])(?<italic>[^\s*_](?:[^\n]{0,400}?[^\s*_])??)\k<mark>(?![\p{L}\p{N}*_])/u,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "giu",
);
const CODE_BLOCK = /((?:\r?\n)?```(?:[\w+#-]*\r?\n)?)([\s\S]+?)(?:\r?\n)?```(?:\r?\n)?/g;
const OPENERS = new Map([
  [")", "("],
  ["]", "["],
]);

/**
 * @param {string} body
 * @param {Extras} [extras]
 * @returns {HTMLElement[]}
 */
export function format(body, extras = {}) {
  const marked = new MarkedText(body, extras);
  const paragraph = (/** @type {number} */ from, /** @type {number} */ to) =>
    from < to ? [h("p", { dir: "auto" }, ...inline(body.slice(from, to), from, marked))] : [];
  const blocks = [];
  let end = 0;
  for (const { 0: whole, 1: opening, 2: code, index } of body.matchAll(CODE_BLOCK)) {
    const start = index + opening.length;
    blocks.push(...paragraph(end, index));
    blocks.push(h("pre", { dir: "ltr" }, ...marked.literal(start, start + code.length)));
    end = index + whole.length;
  }
  return [...blocks, ...paragraph(end, body.length)];
}

/**
 * One line without the marks, for a preview.
 * @param {string} body
 * @param {Extras} [extras]
 */
export function plain(body, extras) {
  const blocks = format(body, extras).map((block) => block.textContent);
  return blocks.join(" ").replace(/\s+/g, " ").slice(0, 200);
}

/**
 * @param {string} text
 * @param {number} offset where it is in the body
 * @param {MarkedText} marked
 * @returns {(Node | string)[]}
 */
function inline(text, offset, marked) {
  const nodes = [];
  let end = offset;
  for (const match of text.matchAll(INLINE)) {
    const { code, url, bold, italic = "" } = match.groups ?? {};
    const start = offset + match.index;
    nodes.push(...marked.withMentions(end, start));
    end = start + match[0].length;
    if (code) nodes.push(h("code", { dir: "ltr" }, ...marked.literal(start + 1, end - 1)));
    else if (url) nodes.push(...link(url, start, marked));
    else if (bold) nodes.push(h("strong", {}, ...inline(bold, start + 2, marked)));
    else nodes.push(h("em", {}, ...inline(italic, start + 1, marked)));
  }
  return [...nodes, ...marked.withMentions(end, offset + text.length)];
}

/**
 * A link shows its own address, so it cannot claim to lead elsewhere.
 * @param {string} text
 * @param {number} start
 * @param {MarkedText} marked
 */
function link(text, start, marked) {
  const address = withoutClosingPunctuation(text);
  const [split, end] = [start + address.length, start + text.length];
  // In https://bank.example@other.example, the part that a reader trusts is only a user name.
  const url = URL.canParse(address) && new URL(address);
  if (!url || url.username || url.password) return marked.literal(start, end);
  const attributes = { href: address, target: "_blank", rel: "noopener noreferrer", dir: "ltr" };
  return [h("a", attributes, ...marked.literal(start, split)), ...marked.literal(split, end)];
}

/** @param {string} text */
function withoutClosingPunctuation(text) {
  let end = text.length;
  for (; ; end -= 1) {
    const last = text.charAt(end - 1);
    const opener = OPENERS.get(last);
    const isOwnBracket = opener && text.includes(opener) && text.indexOf(last) === end - 1;
    if (opener ? isOwnBracket : !/[.,;:!?'*。，、！？）]/.test(last)) return text.slice(0, end);
  }
}
