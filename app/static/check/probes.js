/** Each probe tries one thing that chat needs, and says what it found. */

import { hasType } from "../client/http.js";
import { EARLIEST_CUT_SECONDS } from "../client/poll.js";
import { FrameParser, longestSilenceMs, READY_MS } from "../client/sse.js";
import { Deadline } from "../client/waiting.js";

/**
 * @typedef {object} Finding
 * @property {"good" | "limited" | "blocked" | "unknown"} grade
 * @property {string} text
 * @property {string} [advice] For whoever runs the network.
 */

const ANSWER_MS = 10_000;
const TOKEN = { Authorization: "Bearer connection-check" };

/** Relay's own refusal, which says nothing about the network. */
class Busy extends Error {}

/** @returns {Promise<Finding>} */
export async function plainRequests() {
  const startedAt = performance.now();
  try {
    const first = await getJson("/check/echo", { headers: TOKEN });
    const ms = Math.round(performance.now() - startedAt);
    const second = await getJson("/check/echo", { headers: TOKEN });
    const posted = await getJson("/check/echo", { method: "POST", headers: TOKEN, body: "{}" });
    if (!first.hasToken || !posted.hasToken) {
      return blocked("The Authorization header is removed.", "Pass the Authorization header on.");
    }
    if (first.nonce === second.nonce) {
      return blocked("Old replies come from a cache.", "Obey Cache-Control: no-store.");
    }
    return { grade: "good", text: `GET and POST get through. A round trip took ${ms} ms.` };
  } catch (error) {
    return failed(error, "blocked", "They fail", "Allow GET and POST to this host.");
  }
}

/** @returns {Promise<Finding>} */
export async function otherMethods() {
  const advice = "Allow PUT, PATCH, DELETE and OPTIONS to this host.";
  const refused = [];
  for (const method of ["PUT", "PATCH", "DELETE"]) {
    const echo = await getJson("/check/echo", { method }).catch(() => undefined);
    if (echo?.method !== method) refused.push(method);
  }
  if (!refused.length) return { grade: "good", text: "PUT, PATCH and DELETE get through." };

  const headers = { "X-HTTP-Method-Override": "PUT" };
  const echo = await getJson("/check/echo", { method: "POST", headers }).catch(() => undefined);
  const text = `Refused: ${refused.join(", ")}.`;
  if (echo?.method === "PUT") {
    return { grade: "limited", text: `${text} Chat sends them as POST instead.`, advice };
  }
  return blocked(`${text} So is POST in their place: nothing can be marked as read.`, advice);
}

/** @returns {Promise<Finding>} */
export async function liveStream() {
  const advice = "Allow /v1/stream, and pass text/event-stream on without buffering or scanning.";
  const deadline = new Deadline();
  /** @type {number | undefined} */
  let readyAt;
  try {
    await reachRelayAt("/v1/stream");
    deadline.allow(READY_MS);
    const reply = await fetch("/check/stream", { signal: deadline.signal, cache: "no-store" });
    if (!reply.ok || !reply.body || !hasType(reply, "text/event-stream")) throw unexpected(reply);
    const reader = reply.body.getReader();
    const parser = new FrameParser();
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      for (const { type } of parser.push(part.value)) {
        if (type === "ping") return { grade: "good", text: "Events arrive as they are sent." };
        if (type === "close") throw new Busy();
        readyAt = performance.now();
        deadline.allow(longestSilenceMs(reply));
      }
    }
    throw new Error("it ended early");
  } catch (error) {
    if (deadline.signal.aborted) {
      return { grade: "limited", text: "It is held back on the way.", advice };
    }
    if (readyAt === undefined || error instanceof Busy) {
      return failed(error, "limited", "It is refused", advice);
    }
    return cutShort(`It opens, but is cut after ${rounded(secondsSince(readyAt))} s.`);
  } finally {
    deadline.end();
  }
}

/** @returns {Promise<Finding>} */
export async function longPolling() {
  try {
    await reachRelayAt("/v1/events");
    await stayIdle(EARLIEST_CUT_SECONDS);
    return { grade: "good", text: "A request can wait for its answer." };
  } catch (error) {
    return failed(error, "limited", "It fails", "Allow /v1/events.");
  }
}

/**
 * @param {number} seconds
 * @returns {Promise<Finding>}
 */
export async function idleCutOff(seconds) {
  const startedAt = performance.now();
  try {
    await stayIdle(seconds);
    return { grade: "good", text: `None within ${seconds} s.` };
  } catch (error) {
    const elapsed = secondsSince(startedAt);
    if (error instanceof Busy || elapsed < EARLIEST_CUT_SECONDS) {
      return failed(error, "unknown", "It could not be measured");
    }
    if (elapsed > seconds) return cutShort(`A request that is silent for ${seconds} s is lost.`);
    return cutShort(`A silent request is cut after ${rounded(elapsed)} s.`);
  }
}

/** @param {number} seconds */
async function stayIdle(seconds) {
  const signal = AbortSignal.timeout(seconds * 1000 + ANSWER_MS);
  const { waited } = await getJson(`/check/poll?seconds=${seconds}`, { signal });
  if (!waited) throw new Busy();
}

/**
 * Proxies block by path, so the real one is tried too. Without a token, Relay's answer is a refusal.
 * @param {string} path
 */
async function reachRelayAt(path) {
  const reply = await fetch(path, { signal: AbortSignal.timeout(ANSWER_MS) });
  if (!hasType(reply, "application/problem+json")) throw unexpected(reply);
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function getJson(path, options) {
  const reply = await fetch(path, { signal: AbortSignal.timeout(ANSWER_MS), ...options });
  if (!reply.ok || !hasType(reply, "application/json")) throw unexpected(reply);
  return reply.json();
}

/** @param {Response} reply */
function unexpected(reply) {
  if (hasType(reply, "application/problem+json")) return new Busy();
  return new Error(`something other than Relay answered, with status ${reply.status}`);
}

/**
 * @param {unknown} error
 * @param {Finding["grade"]} grade
 * @param {string} what
 * @param {string} [advice]
 * @returns {Finding}
 */
function failed(error, grade, what, advice) {
  if (error instanceof Busy) return { grade: "unknown", text: "Relay is busy or restarting." };
  const why = error instanceof Error && error.name === "Error" ? error.message : "no answer came";
  return { grade, text: `${what}: ${why}.`, advice };
}

/** @type {(text: string, advice: string) => Finding} */
const blocked = (text, advice) => ({ grade: "blocked", text, advice });

/** @type {(text: string) => Finding} */
const cutShort = (text) => ({
  grade: "limited",
  text,
  advice: "Let connections to this host stay idle for 60 seconds.",
});

/** @param {number} start */
const secondsSince = (start) => (performance.now() - start) / 1000;

/** @param {number} seconds */
const rounded = (seconds) => Math.max(1, Math.round(seconds));
