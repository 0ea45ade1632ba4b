// Requests to the server. Each failure becomes an Error whose message is a sentence for the reader.

import { sentence } from "./wording.js";

// Several servers may share one host name behind a proxy.
const TOKEN_KEY = `token for ${location.pathname}`;
const PROXY_ERRORS = {
  413: "That is larger than the proxy in front of hamsift accepts.",
  504: "The server took too long to answer.",
};
const NO_ANSWER = "The server does not answer.";

/** In an address, a plus is a plus, as in ann+news@example.org, and not a space. */
export const user = (new URLSearchParams(location.search.replaceAll("+", "%2B")).get("user") ?? "").trim();

// The name under which lessons are given, so that they can be found and taken back.
const TEACHER = user || "web page";

export const hasLink = () => sessionStorage.getItem(TOKEN_KEY) !== null;

/** The link carries the token after its #, which no request and no log ever holds. */
export function keepToken() {
  const token = location.hash.match(/^#token=([!-~]+)$/)?.[1];
  if (!token) return false;
  sessionStorage.setItem(TOKEN_KEY, token);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

export const get = (route, query) => request("GET", route, query);

/** `body` is a Blob, whose type says what it holds. */
export const post = (route, query, body) => request("POST", route, { by: TEACHER, ...query }, body);

async function request(method, route, query = {}, body = undefined) {
  const given = Object.entries({ user, ...query }).filter(([, value]) => (value ?? "") !== "");
  const headers = hasLink() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}` } : {};
  const response = await fetch(`v1/${route}?${new URLSearchParams(given)}`, { method, headers, body })
    .catch(() => { throw new Error(NO_ANSWER); });
  if (response.status === 401) {
    dispatchEvent(new Event("token-refused"));
    throw new Error(hasLink() ? "This link has expired." : "That needs the link with the token.");
  }
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Error(answer?.error ? sentence(answer.error) : PROXY_ERRORS[response.status] ?? NO_ANSWER);
}

/**
 * Answers may come out of order. `const isLatest = turns.next()` before a request tells,
 * after it, whether the answer is still wanted.
 */
export class Turns {
  #latest = 0;

  next() {
    const turn = ++this.#latest;
    return () => turn === this.#latest;
  }
}
