import { RelayError } from "../../client/errors.js";
import { h } from "../parts/dom.js";
import { iconButton } from "../parts/icons.js";

/** @import { Child } from "../parts/dom.js" */

/**
 * The browser traps the focus in it, closes it on Escape, and puts the focus back.
 * @param {Element} parent it goes when this does
 * @param {string} title
 * @param {...Child} content
 */
export function showDialog(parent, title, ...content) {
  const close = iconButton("close", "Close", () => element.close());
  const element = h(
    "dialog",
    { "aria-label": title, closedby: "any" },
    h("div", { class: "bar" }, h("h2", {}, title), close),
    ...content,
  );
  const closing = new AbortController();
  element.addEventListener("close", () => {
    closing.abort();
    element.remove();
  });
  parent.append(element);
  element.showModal();
  return { close: () => element.close(), signal: closing.signal };
}

export function problemLine() {
  return h("p", { class: "problem", role: "alert" });
}

/**
 * A button that makes a request, once at a time, and says in `problem` why it failed.
 * @param {Record<string, unknown>} attributes
 * @param {string} label
 * @param {Element} problem
 * @param {() => Promise<unknown>} request
 */
export function requestButton(attributes, label, problem, request) {
  let isBusy = false;
  const onclick = async () => {
    if (isBusy) return;
    isBusy = true;
    problem.textContent = "";
    try {
      await request();
    } catch (error) {
      if (!(error instanceof RelayError)) throw error;
      problem.textContent = error.message;
    } finally {
      isBusy = false;
    }
  };
  return h("button", { type: "button", ...attributes, onclick }, label);
}
