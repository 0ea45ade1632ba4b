// A message only ever enters the page as text nodes, so its markup is never rendered.

const SHOWN_CHARACTERS = 20000;
const SHOWN_EVIDENCE = 6;
const VERDICTS = { spam: "Spam", ham: "Not spam", unsure: "Unsure" };
// As the tokeniser splits: a run of letters and digits, or any other single character.
const UNSPACED = "\\u0e00-\\u109f\\u1780-\\u17ff\\u2e80-\\ua4cf\\uac00-\\ud7af\\u{20000}-\\u{3ffff}";
const WORD = new RegExp(`((?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+|\\S)`, "u");

const $ = (id) => document.getElementById(id);
const user = new URLSearchParams(location.search).get("user") ?? "";

let message; // the one on show: { type, body }
let earlierLabels = []; // what it was taught as before each lesson, null for not at all
let queue = Promise.resolve();

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// Talking to the server

async function call(route, sent, query = {}) {
  const headers = sent ? { "Content-Type": sent.type } : {};
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const url = `v1/${route}?${new URLSearchParams({ user, ...query })}`;
  const response = await fetch(url, { method: sent ? "POST" : "GET", headers, body: sent?.body })
    .catch(() => { throw new Error("The server does not answer."); });
  if (response.status === 401) throw new Error("Open the link that hamsift serve printed.");
  const answer = await response.json();
  if (!response.ok) throw new Error(`That did not work: ${answer.error}.`);
  return answer;
}

// One action at a time, so that a lesson always concerns the message on show.
function act(action) {
  queue = queue.then(async () => {
    $("error").hidden = true;
    try {
      await action();
    } catch (error) {
      $("error").textContent = error.message;
      $("error").hidden = false;
      $("error").scrollIntoView({ block: "nearest" });
    }
  });
}

// Actions

async function check(next) {
  $("result").hidden = true;
  $("empty").hidden = false;
  message = next;
  earlierLabels = [];
  showLesson("");
  await refresh();
  $("verdict").scrollIntoView({ block: "nearest" });
}

async function refresh() {
  showVerdict(...(await Promise.all([call("explain", message), call("inspect", message)])));
  showStatus(await call("status"));
}

async function teach(label) {
  const tally = await call("learn", message, { label });
  const name = VERDICTS[label].toLowerCase();
  if (tally.learned) earlierLabels.push(null);
  if (tally.relabelled) earlierLabels.push(label === "spam" ? "ham" : "spam");
  showLesson(tally.already_known ? `Already known as ${name}.` : `Learned as ${name}.`);
  await refresh();
}

async function undo() {
  if (!earlierLabels.length) return;
  const label = earlierLabels.at(-1);
  await (label ? call("learn", message, { label }) : call("forget", message));
  earlierLabels.pop();
  showLesson(label ? `Undone: it is ${VERDICTS[label].toLowerCase()} again.` : "Undone.");
  if (!earlierLabels.length) $("teach-spam").focus();
  await refresh();
}

function isMail(text) {
  const [head] = text.trimStart().split(/\n\s*\n/, 1);
  return /^(From |[\w-]+:)/.test(head) && /^(from|subject|received|content-type):/im.test(head);
}

function pasted(text) {
  if (isMail(text)) return { type: "message/rfc822", body: text.trimStart() };
  return { type: "application/json", body: JSON.stringify({ text }) };
}

function open(file) {
  if (!file) return;
  act(async () => {
    const body = await file.arrayBuffer();
    $("message").value = "";
    // Mail apps also save a mail's source as .txt.
    const isText = file.type === "text/plain" && !isMail(await file.text());
    await check({ name: file.name, type: isText ? file.type : "message/rfc822", body });
  });
}

// Showing

function percent(share) {
  if (share > 0.999) return "over 99.9%";
  return share < 0.001 ? "under 0.1%" : `${(100 * share).toFixed(1)}%`;
}

const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(2);
const count = (number) => number.toLocaleString("en");

function showLesson(text) {
  $("lesson").textContent = text;
  $("undo").hidden = !earlierLabels.length;
}

function showStatus(status) {
  $("counts").textContent = `Taught ${count(status.spam)} spam and ${count(status.ham)} good messages`;
  const facts = {
    "Stored in": status.model,
    "Tokens": count(status.tokens),
    "Spam above": percent(status.spam_cut),
    "Good below": percent(status.ham_cut),
  };
  if (status.starter_share) facts["Starter's share"] = `${Math.round(100 * status.starter_share)}%`;
  if (status.user) {
    const { spam, ham, needed } = status.user;
    facts["Your lessons"] = `${spam} spam and ${ham} good; your own model judges from ${needed} of each`;
  }
  $("facts").replaceChildren(
    ...Object.entries(facts).flatMap(([name, value]) => [element("dt", name), element("dd", value)]),
  );
  $("advice").textContent = status.missing ? `Next: ${status.missing}` : "";
  $("model").hidden = false;
  $("teach-spam").disabled = $("teach-ham").disabled = !status.may_teach;
  if (!status.may_teach) showLesson("To teach, open the link that hamsift serve printed.");
}

function showVerdict({ verdict, probability, score, evidence }, { subject, text, filenames }) {
  $("result").className = `card ${verdict}`;
  $("verdict").textContent = VERDICTS[verdict];
  $("probability").textContent = `${percent(probability)} likely to be spam · score\u00a0${signed(score)}`;
  $("needle").style.setProperty("--probability", probability);

  const weights = new Map(evidence.map((item) => [`${item.field} ${item.token}`, item.contribution]));
  const shown = text.slice(0, SHOWN_CHARACTERS).replace(/\n\s*\n/g, "\n\n").trim();
  const parts = {
    subject: weigh(subject.slice(0, SHOWN_CHARACTERS), "subject", weights),
    text: weigh(shown, "body", weights),
  };
  const strongest = Math.max(...Object.values(parts).flat().map(({ weight }) => Math.abs(weight)));
  for (const [id, pieces] of Object.entries(parts)) {
    $(id).replaceChildren(...pieces.map((piece) => colour(piece, strongest)));
  }
  $("reading").hidden = !subject && !shown;
  $("notes").textContent = [
    message.name && `Read from ${message.name}.`,
    text.length > SHOWN_CHARACTERS && "Only the start is shown.",
    filenames.length && `Attached: ${filenames.slice(0, 10).join(", ")}`,
  ].filter(Boolean).join(" ");

  listEvidence($("for-spam"), evidence.filter((item) => item.contribution > 0));
  listEvidence($("for-ham"), evidence.filter((item) => item.contribution < 0));
  $("empty").hidden = true;
  $("result").hidden = false;
}

// A word weighs its own evidence, and half that of its pairs with each neighbour.
function weigh(text, field, weights) {
  const pieces = text.split(WORD); // gaps and words take turns
  const word = (at) => pieces[at]?.toLowerCase() ?? "";
  const pair = (at) => weights.get(`${field}-pair ${word(at)} ${word(at + 2)}`) ?? 0;
  return pieces.map((piece, at) => ({
    piece,
    weight: at % 2 ? (weights.get(`${field} ${word(at)}`) ?? 0) + (pair(at - 2) + pair(at)) / 2 : 0,
  }));
}

function colour({ piece, weight }, strongest) {
  if (Math.abs(weight) <= strongest / 8) return piece;
  const mark = element("mark", piece);
  mark.className = weight > 0 ? "spam" : "ham";
  mark.title = signed(weight);
  mark.style.setProperty("--strength", Math.abs(weight) / strongest);
  return mark;
}

function listEvidence(list, evidence) {
  const rows = evidence.slice(0, SHOWN_EVIDENCE).map(({ token, field, contribution }) =>
    element("li", element("bdi", token), element("small", field), element("b", signed(contribution))));
  list.replaceChildren(...(rows.length ? rows : [element("li", element("small", "Nothing"))]));
}

// Wiring

// The link carries the token after its #, which no request and no log ever holds.
function start() {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (token) {
    sessionStorage.token = token;
    history.replaceState(null, "", location.pathname + location.search);
  }
  showLesson("");
  act(async () => showStatus(await call("status")));
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = $("message").value;
  if (text.trim()) act(() => check(pasted(text)));
  else $("message").focus();
});
$("message").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
});
$("choose").addEventListener("click", () => $("file").click());
$("file").addEventListener("change", () => {
  open($("file").files[0]);
  $("file").value = "";
});
$("teach-spam").addEventListener("click", () => act(() => teach("spam")));
$("teach-ham").addEventListener("click", () => act(() => teach("ham")));
$("undo").addEventListener("click", () => act(undo));
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop") open(event.dataTransfer.files[0]);
  });
}
addEventListener("hashchange", start);
start();
