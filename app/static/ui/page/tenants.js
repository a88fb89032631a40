import { Relay } from "../../client/relay.js";
import { Session } from "../state/session.js";

/** An operator's feed carries no messages, so the open conversation needs its tenant's feed. */
export class Tenants {
  /** @type {Map<string, Session>} */
  #sessions = new Map();
  #current = "";
  #home;
  #getToken;

  /**
   * @param {Session} home
   * @param {import("../../client/credentials.js").GetToken} getToken
   */
  constructor(home, getToken) {
    this.#home = home;
    this.#getToken = getToken;
    home.signal.addEventListener("abort", () => {
      for (const session of this.#sessions.values()) session.close();
    });
  }

  /** @param {string} tenant */
  enter(tenant) {
    if (this.#home.me.tenant) return this.#home;
    this.#current = tenant;
    this.#closeIdle();
    let session = this.#sessions.get(tenant);
    if (!session) {
      session = new Session({ getToken: this.#getToken, tenant });
      session.on("outbox", () => this.#closeIdle());
      this.#sessions.set(tenant, session);
    }
    return session;
  }

  /**
   * For requests only: it opens no feed.
   * @param {string} tenant
   */
  client(tenant) {
    return this.#home.me.tenant
      ? this.#home.relay
      : new Relay({ getToken: this.#getToken, tenant });
  }

  /** A browser has only six connections. A session stays open until its outbox is empty. */
  #closeIdle() {
    for (const [tenant, session] of this.#sessions) {
      const isSending = session.relay.outbox.some(({ state }) => state === "pending");
      if (!session.refusal && (tenant === this.#current || isSending)) continue;
      session.close();
      this.#sessions.delete(tenant);
    }
  }
}
