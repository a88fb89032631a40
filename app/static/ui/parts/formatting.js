/** A message's text as elements: code, bold, italics and links. Anything else stays as typed. */

import { h } from "./dom.js";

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
const CODE_BLOCK = /\n?```(?:[\w+#-]*\n)?([\s\S]+?)\n?```\n?/;
const OPENERS = new Map([
  [")", "("],
  ["]", "["],
]);

/**
 * @param {string} body
 * @returns {HTMLElement[]}
 */
export function format(body) {
  return body
    .replaceAll("\r\n", "\n")
    .split(CODE_BLOCK)
    .flatMap((part, index) => {
      if (index % 2) return h("pre", { dir: "ltr" }, part);
      return part ? h("p", { dir: "auto" }, ...inline(part)) : [];
    });
}

/**
 * One line without the marks, for a preview.
 * @param {string} body
 */
export function plain(body) {
  const blocks = format(body).map((block) => block.textContent);
  return blocks.join(" ").replace(/\s+/g, " ").slice(0, 200);
}

/**
 * @param {string} text
 * @returns {(Node | string)[]}
 */
function inline(text) {
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(INLINE)) {
    const { code, url, bold, italic = "" } = match.groups ?? {};
    nodes.push(text.slice(end, match.index));
    if (code) nodes.push(h("code", { dir: "ltr" }, code));
    else if (url) nodes.push(...link(url));
    else if (bold) nodes.push(h("strong", {}, ...inline(bold)));
    else nodes.push(h("em", {}, ...inline(italic)));
    end = match.index + match[0].length;
  }
  return [...nodes, text.slice(end)];
}

/**
 * A link shows its own address, so it cannot claim to lead elsewhere.
 * @param {string} text
 */
function link(text) {
  const address = withoutClosingPunctuation(text);
  // In https://bank.example@other.example, the part that a reader trusts is only a user name.
  if (!URL.canParse(address) || new URL(address).username) return [text];
  const attributes = { href: address, target: "_blank", rel: "noopener noreferrer", dir: "ltr" };
  return [h("a", attributes, address), text.slice(address.length)];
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
