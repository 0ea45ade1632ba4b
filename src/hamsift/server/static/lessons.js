// What the Check and Review views share about lessons. A label of null stands for "not a lesson".

import { LABELS, quoted } from "./wording.js";

export function describeLesson(title, label) {
  return label ? `Teaching ${quoted(title)} as ${LABELS[label]}` : `Forgetting ${quoted(title)}`;
}

/** The label that a message had before the server answered a lesson with this tally. */
export function labelBefore(tally, label) {
  if (tally.learned) return null;
  if (tally.relabelled) return label === "spam" ? "ham" : "spam";
  return label;
}
