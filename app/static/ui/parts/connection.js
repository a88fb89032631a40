import { h, setText } from "./dom.js";

const STATES = {
  live: ["Live", "Messages arrive over a stream."],
  polling: ["Polling", "This network does not pass streams, so messages arrive by long-polling."],
  connecting: ["Connecting", "Connecting to Relay."],
  offline: ["Offline", "What you send is kept, and goes out when the connection is back."],
};

/**
 * @param {import("../state/session.js").Session} session
 * @param {AbortSignal} signal
 */
export function connectionIndicator(session, signal) {
  const element = h("span", { class: "connection", role: "status" });
  session.watch(() => {
    const state = stateOf(session.relay);
    const [label, explanation] = STATES[state];
    setText(element, label);
    element.title = explanation;
    element.dataset.state = state;
  }, signal);
  return element;
}

/** @param {import("../../client/relay.js").Relay} relay */
function stateOf({ status, transport }) {
  if (status === "live") return transport === "poll" ? "polling" : "live";
  return status === "offline" || status === "unauthorized" ? "offline" : "connecting";
}
