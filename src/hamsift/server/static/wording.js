// How labels, numbers and times are written.

const QUOTED_CHARACTERS = 50;
const TIME = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", hour: "2-digit", minute: "2-digit",
});
const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

export const VERDICTS = { spam: "Spam", ham: "Not spam", unsure: "Unsure" };
export const LABELS = { spam: "spam", ham: "not spam" };

export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(2);
export const time = (text) => TIME.format(new Date(text));
export const day = (text) => DAY.format(new Date(text));
export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");

/** Never 0% or 100%, which no filter can promise. */
export function percent(share) {
  if (share > 0.999) return "over 99.9%";
  return share < 0.001 ? "under 0.1%" : `${(100 * share).toFixed(1)}%`;
}

/** For a mail's text inside one of our sentences, whose direction it must not change. */
export function quoted(text) {
  const short = text.length > QUOTED_CHARACTERS ? `${text.slice(0, QUOTED_CHARACTERS)}…` : text;
  return `“\u2068${short}\u2069”`;
}
