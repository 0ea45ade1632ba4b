// Takes back one teacher's lessons, after showing how many that would be.

import { Turns, post } from "./api.js";
import { $, onPress } from "./dom.js";
import { attempt, notify } from "./notices.js";
import { session } from "./session.js";
import { count, plural, quoted } from "./wording.js";

const state = { by: null, onUndone: null };
const turns = new Turns();

const query = () => ({ teacher: state.by, since: $("undo-since").value });

export function offerUndo(by, onUndone) {
  Object.assign(state, { by, onUndone });
  $("undo-title").textContent = `Take back the lessons of ${quoted(by)}`;
  $("undo-dialog").showModal();
  preview();
}

async function preview() {
  const isLatest = turns.next();
  $("undo-confirm").disabled = true;
  $("undo-preview").textContent = "Counting…";
  const { forgotten, restored, error } = await post("teachers/undo", { ...query(), dry_run: true })
    .catch(({ message }) => ({ error: message }));
  if (!isLatest()) return;
  $("undo-confirm").disabled = !(forgotten || restored);
  $("undo-preview").textContent = error ?? effect(forgotten, restored);
}

function effect(forgotten, restored) {
  if (!forgotten && !restored) return "They taught nothing in that time.";
  const relabelled = restored ? `, and gives ${count(restored)} the earlier label again` : "";
  const where = session.status.has_users ? ", in the site’s model and their own" : "";
  return `This forgets ${plural(forgotten, "lesson")}${relabelled}${where}. It cannot be undone.`;
}

$("undo-since").addEventListener("change", preview);
onPress($("undo-confirm"), async () => {
  const { by, onUndone } = state;
  const done = await attempt(`Taking back the lessons of ${quoted(by)}`, () => post("teachers/undo", query()));
  if (done) notify(`Took back ${plural(done.forgotten + done.restored, "lesson")} of ${quoted(by)}.`);
  onUndone();
});
