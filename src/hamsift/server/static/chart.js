// Verdicts by day as stacked bars, with each day's corrections hanging below on their own scale.

import { $, element, onPress, showFacts } from "./dom.js";
import { count, day, plural } from "./wording.js";

const DAY_MS = 24 * 3600 * 1000;
const FEWEST_DAYS = 14;
const MOST_DAYS = 62;
const NO_MAIL = { verdicts: 0, spam: 0, unsure: 0, ham: 0, corrected: 0 };
const CAPTION = "Each bar is a day’s verdicts, with its corrections below. Choose one to see that day.";

export function drawChart(days, chosen, choose) {
  const total = (name) => count(days.reduce((sum, counts) => sum + counts[name], 0));
  const keyed = (tone, name) => element(`span.key.${tone}`, total(name));
  showFacts($("totals"), {
    "Spam": keyed("spam", "spam"),
    "Unsure": keyed("unsure", "unsure"),
    "Not spam": keyed("ham", "ham"),
    "Corrected": keyed("corrected", "corrected"),
    "Good mail marked spam": total("false_positives"),
    "Spam let through": total("false_negatives"),
  });

  const hadFocus = document.activeElement.dataset.day;
  const most = (name) => Math.max(1, ...days.map((counts) => counts[name]));
  const scales = { verdicts: most("verdicts"), corrected: most("corrected") };
  const columns = everyDay(days).map((counts) => column(counts, scales, chosen, choose));
  $("chart").replaceChildren(...columns);
  $("chart").hidden = !days.length;
  $("chart-caption").textContent = days.length ? CAPTION : "";
  // The chart is one stop for Tab, and the arrow keys move within it.
  const stop = columns.find((it) => it.dataset.day === (hadFocus ?? chosen)) ?? columns.at(-1);
  if (stop) stop.tabIndex = 0;
  if (hadFocus) stop?.focus();
}

/** The days up to the latest, with those that had no mail filled in. */
function everyDay(days) {
  if (!days.length) return [];
  const [first, last] = [days[0], days.at(-1)].map((counts) => Date.parse(counts.day));
  const length = Math.min(Math.max((last - first) / DAY_MS + 1, FEWEST_DAYS), MOST_DAYS);
  return Array.from({ length }, (_, at) => {
    const [date] = new Date(last - (length - 1 - at) * DAY_MS).toISOString().split("T");
    return days.find((counts) => counts.day === date) ?? { ...NO_MAIL, day: date };
  });
}

function column(counts, scales, chosen, choose) {
  const bar = (name, scale) => {
    const made = element(`i.${name}`);
    made.style.height = `${(100 * counts[name]) / scale}%`;
    return counts[name] > 0 && made;
  };
  const made = element(
    "button",
    element("span.above", ...["spam", "unsure", "ham"].map((name) => bar(name, scales.verdicts))),
    element("span.below", bar("corrected", scales.corrected)),
    element("small", day(counts.day)),
  );
  made.dataset.day = counts.day;
  made.tabIndex = -1;
  made.ariaPressed = String(counts.day === chosen);
  made.ariaLabel = `${day(counts.day)}: ${count(counts.spam)} spam, ${count(counts.unsure)} unsure, `
    + `${count(counts.ham)} not spam, ${plural(counts.corrected, "correction")}`;
  for (const name of ["pointerenter", "focus"]) {
    made.addEventListener(name, () => { $("chart-caption").textContent = made.ariaLabel; });
  }
  made.addEventListener("keydown", (event) => {
    ({ ArrowLeft: made.previousSibling, ArrowRight: made.nextSibling })[event.key]?.focus();
  });
  onPress(made, () => choose(counts.day));
  return made;
}
