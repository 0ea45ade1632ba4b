// What all views share: the model's status, whose model it is, and what this visitor may do.

import { Turns, get, hasLink, user } from "./api.js";
import { $, element, setText } from "./dom.js";
import { count } from "./wording.js";

const EXPIRED = "This link has expired, because the server has a new token. "
  + "Use the link that hamsift serve printed when it last started.";
export const NO_TOKEN = "open the link that hamsift serve printed, which carries its token.";

/** `status` is null until the server has answered. It sends "change" when either changes. */
export const session = Object.assign(new EventTarget(), { status: null, problem: "" });

const turns = new Turns();

export async function refreshStatus() {
  const isLatest = turns.next();
  const outcome = await get("status").then(
    (status) => ({ status, problem: hasLink() && !status.has_token && !status.may_teach ? EXPIRED : "" }),
    (error) => ({ problem: error.message }),
  );
  if (isLatest()) change(outcome);
}

addEventListener("token-refused", () => {
  turns.next();
  change({
    status: session.status && { ...session.status, may_teach: false, has_token: false },
    problem: hasLink() ? EXPIRED : `To use this page, ${NO_TOKEN}`,
  });
});

/** Why no lesson can be given from this page, or "" if one can. */
export function whyNotTeach() {
  const { status } = session;
  if (!status) return session.problem || "Waiting for the server…";
  if (!status.may_teach) return hasLink() ? "Teaching needs a new link." : `To teach, ${NO_TOKEN}`;
  if (user && !status.has_users) {
    return `${user} has no model of their own, because the server runs without --users. `
      + "To teach the model that everyone shares, clear the User box.";
  }
  return "";
}

export const modelName = () => (user && session.status?.has_users ? `${user}’s model` : "the site’s model");

function change(outcome) {
  Object.assign(session, outcome);
  setText($("access"), session.problem);
  $("access").hidden = !session.problem;
  if (session.status) showHeader(session.status);
  session.dispatchEvent(new Event("change"));
}

function showHeader(status) {
  const { spam, ham } = status.user ?? status;
  const whose = status.user ? `${user}’s model` : "The site’s model";
  setText($("counts"), `${whose} has ${count(spam)} spam and ${count(ham)} good messages`);
  $("review-tab").hidden = !status.has_history;
  $("user-form").hidden = !(user || status.has_users || status.has_history);
}

// Another user means a fresh page, so that nothing on show belongs to the one before.
$("user").value = user;
$("user-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = $("user").value.trim();
  history.pushState(null, "", (name ? `?user=${encodeURIComponent(name)}` : location.pathname) + location.hash);
  location.reload();
});
const openedWith = location.search;
addEventListener("popstate", () => location.search !== openedWith && location.reload());

$("user").addEventListener("focus", async () => {
  if (!session.status?.has_token) return;
  const { users } = await get("users").catch(() => ({ users: [] }));
  $("users").replaceChildren(...users.map((name) => element("option", name)));
}, { once: true });
