// The Health view: the model's state, who taught it, its doubtful lessons and the sender lists.

import { Turns, get, post, user } from "./api.js";
import { $, button, element, setText, showFacts } from "./dom.js";
import { describeLesson } from "./lessons.js";
import { attempt } from "./notices.js";
import { NO_TOKEN, refreshStatus, session } from "./session.js";
import { offerUndo } from "./undo-dialog.js";
import { LABELS, count, percent, plural, quoted, sentence, time } from "./wording.js";

const SHOWN_ID_DIGITS = 12;
const LEAST_WRONG_SHARE = 0.005; // even a perfect teacher is estimated at a little above 0

// Each list has a route of its name, which answers with `total` and the first `items`.
const LISTS = {
  teachers: { row: teacherRow, empty: "Nothing has been taught yet.", turns: new Turns() },
  doubtful: { row: lessonRow, empty: "No lesson is in doubt.", turns: new Turns() },
  senders: { row: senderRow, empty: "No sender is allowed or blocked.", turns: new Turns() },
};

async function load(name) {
  const { row, empty, turns } = LISTS[name];
  const isLatest = turns.next();
  if (!$(name).children.length) $(name).append(element("li.quiet", "Loading…"));
  const { items, total, error } = await get(name).catch(({ message }) => ({ items: [], error: message }));
  if (!isLatest()) return;
  const more = total > items.length && `… and ${count(total - items.length)} more.`;
  const note = error ?? (total ? more : empty);
  if ($(name).contains(document.activeElement)) $(`${name}-title`).focus();
  $(name).replaceChildren(...items.map(row), ...(note ? [element("li.quiet", note)] : []));
}

/** Posts a change, loads the list that it has changed, and tells whether it worked. */
async function change(doing, route, query, list) {
  const answer = await attempt(doing, () => post(route, query));
  refreshStatus();
  load(list);
  return Boolean(answer);
}

function item(title, details, ...buttons) {
  const about = element("div", element("bdi", title), element("p.quiet", details));
  return element("li", about, element("div.row", ...buttons));
}

function teacherRow({ by, spam, ham, last }) {
  const details = `${count(spam)} spam and ${count(ham)} good messages, the last on ${time(last)}`;
  return item(by ?? "No name given", details, by && button("Undo…", () => offerUndo(by, enter)));
}

/** Only the history knows a lesson's subject, and has what is needed to teach it again. */
function lessonRow({ id, label, by, time: when, belief, entry }) {
  const title = entry ? entry.subject || "(no subject)" : `Lesson ${id.slice(0, SHOWN_ID_DIGITS)}`;
  const other = label === "spam" ? "ham" : "spam";
  const details = `${entry?.sender ? `From ${entry.sender}. ` : ""}Taught as ${LABELS[label]}`
    + `${by ? ` by ${by}` : ""} on ${time(when)}, and ${percent(1 - belief)} likely to be wrong.`;
  // The row stays in its place, as finding the doubtful lessons again means scoring every lesson.
  const settle = (text, newLabel, route, query) => button(text, async () => {
    row.focus();
    if (!(await change(describeLesson(title, newLabel), route, query, "teachers"))) return;
    row.lastChild.replaceWith(element("p.quiet", newLabel ? `Now ${LABELS[newLabel]}` : "Forgotten"));
  });
  const row = item(
    title,
    details,
    entry && settle(`It is ${LABELS[other]}`, other, "history/learn", { number: entry.number, label: other }),
    settle("Forget", null, "doubtful/forget", { id }),
  );
  row.tabIndex = -1;
  return row;
}

function senderRow({ pattern, action, user: owner }) {
  const query = { pattern, user: owner, action: "remove" };
  const remove = () => change(`Removing ${quoted(pattern)}`, "senders/set", query, "senders");
  const details = `${action === "allow" ? "Allowed" : "Blocked"} for ${owner ?? "everyone"}`;
  return item(pattern, details, button("Remove", remove));
}

const wrongShare = (share) => (share < LEAST_WRONG_SHARE ? "Few or none" : `About ${percent(share)}`);

$("sender-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const query = { pattern: $("pattern").value.trim(), action: event.submitter.value };
  const doing = `${query.action === "allow" ? "Allowing" : "Blocking"} ${quoted(query.pattern)}`;
  if (await change(doing, "senders/set", query, "senders")) $("sender-form").reset();
});

session.addEventListener("change", () => {
  const { status } = session;
  for (const card of document.querySelectorAll("[data-needs-token]")) card.hidden = !status?.has_token;
  if (!status) return;
  const lessons = ({ spam, ham }) => `${count(spam)} spam and ${plural(ham, "good message")}`;
  showFacts($("facts"), {
    "Stored in": status.model,
    "The site’s lessons": lessons(status),
    [`${user}’s lessons`]: status.user && lessons(status.user),
    "Wrong labels": status.wrong_share !== null && wrongShare(status.wrong_share),
    "Tokens": count(status.tokens),
    "Spam above": status.spam_cut < 1 ? percent(status.spam_cut) : "Nothing is called spam yet",
    "Good mail below": status.ham_cut > 0 && percent(status.ham_cut),
    "Starter model’s share": status.starter_share && `${Math.round(100 * status.starter_share)}%`,
  });
  setText($("advice"), [
    status.missing && sentence(`the model is not ready: ${status.missing}`),
    status.narrow_ham && "The good mail that it knows is too much alike. Teach it more kinds.",
    !status.has_token && `To see who taught the model, and the sender lists, ${NO_TOKEN}`,
  ].filter(Boolean).join(" "));
});

export function enter() {
  refreshStatus();
  if (session.status?.has_token) Object.keys(LISTS).forEach(load);
}
