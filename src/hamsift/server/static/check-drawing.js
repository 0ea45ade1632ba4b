// Draws the Check view from its state, and changes nothing else.

import { $, element, onPress, setText } from "./dom.js";
import { SHOWN_CHARACTERS, colour } from "./highlight.js";
import { modelName, session, whyNotTeach } from "./session.js";
import { LABELS, VERDICTS, count, percent, plural, signed } from "./wording.js";

const SHOWN_FILENAMES = 10;
const WELCOME = "The verdict will appear here, with each word coloured by the evidence that it gave.";

// The costly parts are built again only when what they show has changed.
const drawn = { messages: null, details: null };

export function draw(state, choose) {
  const { shown, details } = state;
  drawList(state, choose);
  $("result").hidden = !details?.explanation;
  $("empty").hidden = !$("result").hidden;
  $("empty").classList.toggle("refusal", Boolean(details?.error));
  setText($("placeholder"), placeholder(state));
  if ($("result").hidden) return;
  if (drawn.details !== details) drawVerdict(shown, details);
  drawn.details = details;
  $("stale").hidden = !state.isStale;
  $("result").classList.toggle("stale", state.isStale);
  drawLesson(state);
}

function placeholder({ isOpening, shown, details }) {
  if (details?.error) return shown.source ? `${shown.source}: ${details.error}` : details.error;
  return isOpening || shown ? "Checking…" : WELCOME;
}

function drawList({ messages, shown }, choose) {
  $("opened").hidden = messages.length < 2;
  if (drawn.messages !== messages) {
    $("messages").replaceChildren(...messages.map((message) => listRow(message, choose)));
  }
  drawn.messages = messages;
  $("messages").querySelectorAll("button").forEach((row, at) => {
    const { verdict } = messages[at];
    row.ariaCurrent = String(messages[at] === shown);
    row.tabIndex = messages[at] === shown ? 0 : -1;
    row.firstChild.className = `badge ${verdict ?? "refused"}`;
    setText(row.firstChild, VERDICTS[verdict] ?? "Not read");
  });
  setText($("opened-title"), tally(messages));
}

function listRow(message, choose) {
  const name = element("span", element("bdi", message.title ?? message.error), element("small", message.source));
  const row = element("button", element("span"), name);
  onPress(row, () => choose(message));
  row.addEventListener("keydown", (event) => {
    const item = row.parentElement;
    const next = { ArrowDown: item.nextSibling, ArrowUp: item.previousSibling }[event.key]?.firstChild;
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  });
  return element("li", row);
}

function tally(messages) {
  const read = messages.filter((message) => !message.error);
  const parts = Object.entries(VERDICTS).flatMap(([verdict, name]) => {
    const number = read.filter((message) => message.verdict === verdict).length;
    return number ? `${count(number)} ${name.toLowerCase()}` : [];
  });
  if (read.length < messages.length) parts.push(`${count(messages.length - read.length)} not read`);
  return `${plural(read.length, "message")}: ${parts.join(", ")}`;
}

function drawVerdict({ source }, { explanation, reading }) {
  const { verdict, probability, score, evidence, reasons } = explanation;
  $("result").className = `card ${verdict}`;
  setText($("verdict"), VERDICTS[verdict]);
  setText($("probability"), `${percent(probability)} likely to be spam · score\u00a0${signed(score)}`);
  $("needle").style.setProperty("--probability", probability);

  const { subject, lines } = colour(reading, evidence);
  const hasText = Boolean(reading.text.trim());
  $("subject").replaceChildren(...subject);
  $("text").replaceChildren(...lines);
  $("reading").hidden = !hasText && !reading.subject;
  $("notes").textContent = [
    !hasText && "This message has no text, so the verdict rests only on any headers and attachments.",
    reading.text.length > SHOWN_CHARACTERS && "Only the start is shown.",
    source && `Read from ${source}.`,
    reading.filenames.length && `Attached: ${reading.filenames.slice(0, SHOWN_FILENAMES).join(", ")}`,
  ].filter(Boolean).join(" ");

  listReasons($("for-spam"), reasons.filter((reason) => reason.contribution > 0));
  listReasons($("for-ham"), reasons.filter((reason) => reason.contribution < 0));
}

function listReasons(list, reasons) {
  const rows = reasons.map(({ text, kind, contribution }) =>
    element(`li.${kind}`, element("bdi", text), element("b", signed(contribution))));
  list.replaceChildren(...(rows.length ? rows : [element("li.quiet", "Nothing")]));
}

function drawLesson({ shown, details, label, outcome, isStale, isTeaching }) {
  const refusal = whyNotTeach();
  for (const id of ["teach-spam", "teach-ham", "undo", "forget"]) {
    $(id).disabled = isStale || Boolean(refusal);
    $(id).ariaDisabled = isTeaching ? "true" : null; // unlike `disabled`, it keeps the focus
  }
  $("undo").hidden = !shown.earlier.length;
  // Straight after a first lesson, Undo does the same.
  $("forget").hidden = !label || shown.earlier.at(-1) === null;
  const known = label && `This message is a lesson: ${modelName()} knows it as ${LABELS[label]}.`;
  const said = isTeaching ? ["Waiting for the model…"] : [outcome || known, whyUnmoved(label, details.explanation)];
  setText($("lesson"), refusal || said.filter(Boolean).join(" "));
}

/** Why a message that was taught does not have that verdict. */
function whyUnmoved(label, explanation) {
  if (!label || label === explanation.verdict) return "";
  const { missing, narrow_ham: isNarrow, spam_cut: spamCut, ham_cut: hamCut } = session.status;
  const still = `The verdict is still “${VERDICTS[explanation.verdict]}”, because`;
  if (explanation.rule) return `${still} a sender rule overrules the model. The Health view lists the rules.`;
  if (missing) return `${still} the model is not ready: ${missing}.`;
  if (isNarrow && label === "spam") {
    return `${still} the model calls nothing spam until it knows more kinds of good mail.`;
  }
  const cut = label === "spam" ? `above ${percent(spamCut)}` : `below ${percent(hamCut)}`;
  return `${still} the model doubts a lone lesson that goes against its others. “${VERDICTS[label]}” `
    + `needs a probability ${cut.replace(/over |under /, "")}, and more lessons like this one will move it.`;
}
