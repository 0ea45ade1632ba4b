// The Check view's state and actions. There is one message on show, `state.shown`. An action
// changes the state and draws all of it again, and a lesson is bound to the message that was on
// show at the click, so what is taught is always what was seen.

import { Turns, post } from "./api.js";
import { draw } from "./check-drawing.js";
import { $, onPress } from "./dom.js";
import { describeLesson, labelBefore } from "./lessons.js";
import { fromFiles, fromText } from "./messages.js";
import { attempt, notify } from "./notices.js";
import { refreshStatus, session } from "./session.js";
import { LABELS, quoted } from "./wording.js";

const state = {
  messages: [], // what the last Check or drop gave: see messages.js
  boxText: "", // what the box held then
  isOpening: false,
  shown: null, // one of the messages
  details: null, // its { explanation, reading } or { error }, once the server has answered
  label: null, // how it was taught, if it is a lesson
  outcome: "", // what the last lesson did to it
  isTeaching: false,
};
const turns = new Turns();
const labelTurns = new Turns();

function update(changes) {
  Object.assign(state, changes);
  draw({ ...state, isStale: $("message").value !== state.boxText }, show);
}

async function open(read) {
  const isLatest = turns.next();
  update({ messages: [], boxText: $("message").value, isOpening: true, shown: null, details: null });
  const messages = await read(isLatest);
  if (!isLatest()) return;
  Object.assign(state, { messages, isOpening: false });
  refreshStatus();
  await show(messages.find((message) => !message.error) ?? messages[0]);
  $(state.details?.explanation ? "verdict" : "placeholder").scrollIntoView({ block: "nearest" });
}

function openFiles(files) {
  if (!files.length) return;
  $("message").value = "";
  open((isWanted) => fromFiles(files, isWanted));
}

async function show(message) {
  update({ shown: message, details: null, label: null, outcome: "" });
  fetchLabel();
  await fetchDetails();
}

async function fetchDetails() {
  const message = state.shown;
  if (!message) return;
  const isLatest = turns.next();
  const ask = (route) => post(route, {}, message.body);
  const details = message.error ? message : await Promise.all([ask("explain"), ask("inspect")]).then(
    ([explanation, reading]) => ({ explanation, reading }),
    (error) => ({ error: error.message }),
  );
  if (!isLatest()) return;
  message.verdict = details.explanation?.verdict ?? message.verdict;
  update({ details });
}

/** It comes from the store, which may be locked or down, so the verdict does not wait for it. */
async function fetchLabel() {
  const message = state.shown;
  if (!message?.body || !session.status?.may_teach) return;
  const isLatest = labelTurns.next();
  const { label } = await post("label", {}, message.body).catch(() => ({ label: null }));
  if (isLatest() && message === state.shown) update({ label });
}

/** Gives the message on show a label, or none. `record` notes the server's tally, and words it. */
async function relabel(label, record, undo = null) {
  const message = state.shown;
  update({ isTeaching: true, outcome: "" });
  const tally = await attempt(describeLesson(message.title, label), () =>
    post(label ? "learn" : "forget", { label, undo }, message.body));
  const outcome = tally ? record(message.earlier, tally) : "";
  await Promise.all([fetchDetails(), fetchLabel(), refreshStatus()]);
  if (outcome && state.shown !== message) notify(`${quoted(message.title)}: ${outcome}`);
  update({ isTeaching: false, outcome: state.shown === message ? outcome : "" });
}

function teach(label) {
  relabel(label, (earlier, tally) => {
    const before = labelBefore(tally, label);
    if (before === label) return `Already known as ${LABELS[label]}.`;
    earlier.push(before);
    return `Learned as ${LABELS[label]}.`;
  });
}

function forget() {
  const before = state.label;
  $("lesson").focus(); // the button is about to go, and no other may inherit a key press
  relabel(null, (earlier, tally) => {
    if (tally.forgotten) earlier.push(before);
    return "Forgotten.";
  });
}

function undo() {
  const label = state.shown.earlier.at(-1);
  $("lesson").focus();
  relabel(label, (earlier) => {
    earlier.pop();
    return label ? `Undone: it is ${LABELS[label]} again.` : "Undone.";
  }, true);
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  open(() => fromText($("message").value));
});
$("message").addEventListener("input", () => update({}));
$("message").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
});
onPress($("choose"), () => $("file").click());
$("file").addEventListener("change", () => {
  openFiles([...$("file").files].map((file) => ({ file })));
  $("file").value = "";
});
onPress($("teach-spam"), () => teach("spam"));
onPress($("teach-ham"), () => teach("ham"));
onPress($("forget"), forget);
onPress($("undo"), undo);
session.addEventListener("change", () => update({}));

for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name !== "drop") return;
    location.hash = "check";
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    openFiles(items.map((item) => ({ file: item.getAsFile(), isFolder: item.webkitGetAsEntry()?.isDirectory })));
  });
}

/** Another view may have taught the model since this one was last drawn. */
export function enter() {
  update({});
  fetchDetails();
  fetchLabel();
}
