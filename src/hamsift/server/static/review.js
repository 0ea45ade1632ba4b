// The Review view: the history's verdicts, a page at a time, with filters, a search and keys.

import { Turns, get } from "./api.js";
import { drawChart } from "./chart.js";
import { $, onPress, setText } from "./dom.js";
import { Entry } from "./entry.js";
import { NO_TOKEN, modelName, session } from "./session.js";
import { day } from "./wording.js";

const TYPING_PAUSE_MS = 200;
const CHART_PAUSE_MS = 500; // a run of corrections draws the chart once
const FILTERS = {
  all: {},
  unsure: { verdict: "unsure", taught: false },
  spam: { verdict: "spam" },
  ham: { verdict: "ham" },
  corrected: { corrected: true },
};

const state = {
  day: null, // the day chosen in the chart
  days: [],
  entries: [],
  next: null, // where the next page starts, if there is one
};
const listTurns = new Turns();
const chartTurns = new Turns();

function afterPause(milliseconds, action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

/** Shows the newest verdicts that match or, given `before`, adds the page of older ones. */
async function loadEntries(before = null) {
  const isLatest = listTurns.next();
  const filter = $("filters").querySelector(":checked").value;
  const query = { ...FILTERS[filter], search: $("search").value.trim(), day: state.day };
  state.next = null;
  $("entries").ariaBusy = "true";
  const page = await get("history", { ...query, before })
    .catch((error) => ({ entries: [], next: before, error: error.message }));
  if (!isLatest()) return;
  const added = page.entries.map((entry) => new Entry(entry, loadChartSoon));
  if (!before) $("entries").replaceChildren();
  $("entries").append(...added.map((entry) => entry.row));
  $("entries").ariaBusy = null;
  state.entries = before ? [...state.entries, ...added] : added;
  state.next = page.next;
  $("older").hidden = !page.next;
  setText($("entries-end"), page.error ?? (state.entries.length ? "" : whyEmpty(filter, query)));
  if (before) added[0]?.row.focus();
}

function whyEmpty(filter, query) {
  if (query.search || query.day) return "No verdict matches.";
  return filter === "unsure" ? "No unsure mail is left to decide." : "There are no such verdicts yet.";
}

async function loadChart() {
  const isLatest = chartTurns.next();
  const answer = await get("history/days").catch(() => null); // the list shows the same failure
  if (!answer || !isLatest()) return;
  state.days = answer.days;
  drawChart(state.days, state.day, chooseDay);
}
const loadChartSoon = afterPause(CHART_PAUSE_MS, loadChart);

function chooseDay(chosen) {
  state.day = chosen === state.day ? null : chosen;
  $("any-day").hidden = !state.day;
  $("any-day").textContent = state.day && `Only ${day(state.day)} ✕`;
  drawChart(state.days, state.day, chooseDay);
  loadEntries();
}

// Keys

const focusedIndex = () => state.entries.findIndex(({ row }) => row.contains(document.activeElement));

function move(step) {
  const target = state.entries[Math.max(focusedIndex() + step, 0)];
  if (target) target.row.focus();
  else if (state.next) loadEntries(state.next);
}

/** Acts on the entry that has the focus, and goes on to the next. */
function decide(action) {
  const entry = state.entries[focusedIndex()];
  if (!entry) return;
  action(entry);
  move(1);
}

/** The latest change on this list, wherever the focus has gone since. */
function undoLatest() {
  const entry = state.entries.filter((it) => it.changedAt).sort((a, b) => a.changedAt - b.changedAt).pop();
  entry?.undo();
}

const MOVES = { j: 1, k: -1 };
const MOVES_IN_LIST = { ArrowDown: 1, ArrowUp: -1 };
const ACTIONS = {
  s: () => decide((entry) => entry.teach("spam")),
  n: () => decide((entry) => entry.teach("ham")),
  a: () => state.entries[focusedIndex()]?.allow(),
  u: undoLatest,
  "/": () => $("search").focus(),
};

addEventListener("keydown", (event) => {
  if ($("review").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=radio])")) {
    if (event.target === $("search") && ["Enter", "ArrowDown"].includes(event.key)) move(1);
    return;
  }
  const step = MOVES[event.key] ?? (focusedIndex() >= 0 && MOVES_IN_LIST[event.key]);
  if (step) move(step);
  else if (!ACTIONS[event.key]) return;
  else if (!event.repeat) ACTIONS[event.key](); // a held key must not teach the whole list
  event.preventDefault();
});

$("filters").addEventListener("change", () => loadEntries());
$("search").addEventListener("input", afterPause(TYPING_PAUSE_MS, () => loadEntries()));
onPress($("any-day"), () => chooseDay(null));
onPress($("older"), () => state.next && loadEntries(state.next));
onPress($("refresh"), enter);

session.addEventListener("change", () => {
  const hasToken = Boolean(session.status?.has_token);
  $("review").classList.toggle("locked", !hasToken);
  setText($("taught-model"), hasToken ? `Corrections teach ${modelName()}.` : `To review verdicts, ${NO_TOKEN}`);
  if (hasToken) return;
  state.entries = [];
  $("entries").replaceChildren();
});

export function enter() {
  if (!session.status.has_token) return;
  loadEntries();
  loadChart();
}
