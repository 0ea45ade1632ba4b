// Colours a message's words by their evidence.

import { element } from "./dom.js";
import { signed } from "./wording.js";

export const SHOWN_CHARACTERS = 20000;
const FAINTEST = 1 / 8; // of the strongest word's weight
// As the tokeniser splits: a run of letters and digits, or any other single character.
const UNSPACED = "\\u0e00-\\u109f\\u1780-\\u17ff\\u2e80-\\ua4cf\\uac00-\\ud7af\\u{20000}-\\u{3ffff}";
const WORD = new RegExp(`((?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+|\\S)`, "u");

/** The subject's nodes, and a paragraph for each line of the text, in its own direction. */
export function colour({ subject, text }, evidence) {
  const weights = new Map(evidence.map((item) => [`${item.field} ${item.token}`, item.contribution]));
  const shown = text.slice(0, SHOWN_CHARACTERS).replace(/\n\s*\n/g, "\n\n").trim();
  const subjectPieces = weigh(subject.slice(0, SHOWN_CHARACTERS), "subject", weights);
  const lines = shown.split(/(?<=\n)/).map((line) => weigh(line, "body", weights));
  const strongest = [subjectPieces, ...lines].flat()
    .reduce((most, { weight }) => Math.max(most, Math.abs(weight)), 0);
  const marked = (pieces) => pieces.map((piece) => mark(piece, strongest));
  return {
    subject: marked(subjectPieces),
    lines: lines.map((line) => Object.assign(element("p", ...marked(line)), { dir: "auto" })),
  };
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

function mark({ piece, weight }, strongest) {
  if (Math.abs(weight) <= strongest * FAINTEST) return piece;
  const made = element(weight > 0 ? "mark.spam" : "mark.ham", piece);
  made.title = signed(weight);
  made.style.setProperty("--strength", Math.abs(weight) / strongest);
  return made;
}
