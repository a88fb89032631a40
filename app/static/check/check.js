import { idleCutOff, liveStream, longPolling, otherMethods, plainRequests } from "./probes.js";
import { report, verdict } from "./verdict.js";

const GRADE_NAMES = { good: "Fine", limited: "Limited", blocked: "Blocked", unknown: "Unknown" };

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/**
 * @param {string} id
 * @param {Promise<import("./probes.js").Finding>} probe
 */
async function show(id, probe) {
  const finding = await probe;
  find(`#${id}`).dataset.grade = finding.grade;
  find(`#${id} .grade`).textContent = GRADE_NAMES[finding.grade];
  find(`#${id} p`).textContent = finding.text;
  return finding;
}

const reportBox = /** @type {HTMLTextAreaElement} */ (find("#report"));

find("#copy").addEventListener("click", () => {
  reportBox.select();
  // navigator.clipboard is missing where the page is not a secure context.
  const isCopied = document.execCommand("copy");
  find("#copied").textContent = isCopied ? "Copied." : "It is selected: copy it by hand.";
});

// This probe runs alone, so that no other request slows the round trip that it times.
const requests = await show("requests", plainRequests());
const [methods, stream, poll, idle] = await Promise.all([
  show("methods", otherMethods()),
  show("stream", liveStream()),
  show("poll", longPolling()),
  show("idle", idleCutOff(Number(find("main").dataset.seconds))),
]);
const findings = { requests, methods, stream, poll, idle };

const { grade, text } = verdict(findings);
find("#verdict").dataset.grade = grade;
find("#verdict").textContent = text;
reportBox.value = report(findings, (id) => find(`#${id} h2`).textContent ?? id);
find("#for-it").hidden = false;
