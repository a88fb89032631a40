/** @import { Finding } from "./probes.js" */
/** @typedef {Record<"requests" | "methods" | "stream" | "poll" | "idle", Finding>} Findings */

/**
 * @param {Findings} findings
 * @returns {Finding}
 */
export function verdict(findings) {
  const { requests, methods, stream, poll } = findings;
  const grades = Object.values(findings).map((finding) => finding.grade);
  if (requests.grade === "blocked" || (stream.grade === "limited" && poll.grade === "limited")) {
    return { grade: "blocked", text: "Chat does not work on this network." };
  }
  if ([requests, stream, poll].some((finding) => finding.grade === "unknown")) {
    return { grade: "unknown", text: "The check could not finish. Try again in a minute." };
  }
  if (methods.grade === "blocked") {
    return { grade: "limited", text: "Messages get through, but some of chat does not work." };
  }
  if (stream.grade === "limited") {
    return { grade: "limited", text: "Chat works on this network, by long-polling." };
  }
  if (grades.includes("limited")) {
    return { grade: "good", text: "Chat works on this network, in spite of some limits." };
  }
  return { grade: "good", text: "Chat works on this network." };
}

/**
 * @param {Findings} findings
 * @param {(id: string) => string} nameOf
 */
export function report(findings, nameOf) {
  const advice = new Set(Object.values(findings).flatMap((finding) => finding.advice ?? []));
  return [
    `Relay connection check for ${location.origin}`,
    verdict(findings).text,
    "",
    ...Object.entries(findings).map(([id, { text }]) => `${nameOf(id)}: ${text}`),
    ...(advice.size ? ["", "What would help:", ...[...advice].map((line) => `- ${line}`)] : []),
    "",
    "Chat uses ordinary web requests to this one host, and no WebSockets.",
    `Checked at ${new Date().toISOString()} with ${navigator.userAgent}`,
  ].join("\n");
}
