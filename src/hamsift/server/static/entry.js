// One verdict in the Review view, with what can be done to it. Its row keeps its place and its
// buttons when it is corrected, so that the next click lands where it was aimed.

import { post } from "./api.js";
import { button, element, setText } from "./dom.js";
import { describeLesson, labelBefore } from "./lessons.js";
import { attempt } from "./notices.js";
import { refreshStatus } from "./session.js";
import { LABELS, VERDICTS, percent, quoted, signed, time } from "./wording.js";

export class Entry {
  #entry; // as the server last gave it
  #onTaught;
  #steps = []; // { at, undo } for each change made here
  #work = Promise.resolve(); // changes wait for each other, so each undoes in order
  #isAllowed = false;
  #note = element("span");
  #buttons = {
    spam: button("Spam", () => this.teach("spam")),
    ham: button("Not spam", () => this.teach("ham")),
    allow: button("Allow sender", () => this.allow()),
    undo: button("Undo", () => this.undo()),
  };

  constructor(entry, onTaught) {
    this.#entry = entry;
    this.#onTaught = onTaught;
    const { spam, ham, allow, undo } = this.#buttons;
    spam.classList.add("spam");
    ham.classList.add("ham");
    this.#note.role = "status";
    this.row = element(
      "li",
      element("div.verdict", element(`span.badge.${entry.verdict}`, VERDICTS[entry.verdict]),
        element("small", percent(entry.probability))),
      element("div.about", element("h3", element("bdi", this.#title)), envelope(entry),
        element("ul.chips", ...entry.reasons.map(chip))),
      element("div.row.actions", spam, ham, allow),
      element("p.quiet.outcome", this.#note, undo),
    );
    this.row.tabIndex = -1;
    this.#draw();
  }

  get #title() {
    return this.#entry.subject || "(no subject)";
  }

  /** When the latest change that can be undone was asked for. */
  get changedAt() {
    return this.#steps.at(-1)?.at;
  }

  teach(label) {
    this.#change(describeLesson(this.#title, label), async () => {
      const before = labelBefore(await this.#relabel(label), label);
      return before === label ? null : () => this.#relabel(before, true);
    });
  }

  /** For the recipient alone, if there is one. */
  allow() {
    const { sender: pattern, user } = this.#entry;
    if (!pattern) return;
    const set = async (action) => {
      const { before } = await post("senders/set", { pattern, user, action });
      this.#isAllowed = action === "allow";
      return before;
    };
    this.#change(`Allowing ${quoted(pattern)}`, async () => {
      const before = await set("allow");
      return before === "allow" ? null : () => set(before ?? "remove");
    });
  }

  undo() {
    const step = this.#steps.pop();
    if (!step) return;
    this.row.focus(); // the button may go, and no other may inherit a key press
    this.#queue(`Undoing the change to ${quoted(this.#title)}`, async () => {
      await step.undo?.().catch((error) => {
        this.#steps.push(step);
        throw error;
      });
    });
  }

  /** `action` gives the function that takes it back, or null if it changed nothing. */
  #change(doing, action) {
    const step = { at: performance.now() };
    this.#steps.push(step);
    this.#queue(doing, async () => {
      try {
        step.undo = await action();
      } finally {
        this.#steps = this.#steps.filter((it) => it !== step || it.undo);
      }
    });
  }

  #queue(doing, action) {
    this.#work = this.#work.then(async () => {
      this.row.ariaBusy = "true";
      await attempt(doing, action);
      this.row.ariaBusy = null;
      this.#draw();
    });
  }

  async #relabel(label, undo = null) {
    const route = label ? "history/learn" : "history/forget";
    const { entry, ...tally } = await post(route, { number: this.#entry.number, label, undo });
    this.#entry = entry ?? this.#entry;
    refreshStatus();
    this.#onTaught();
    return tally;
  }

  #draw() {
    const { taught, taught_by: teacher, sender, user } = this.#entry;
    const { spam, ham, allow, undo } = this.#buttons;
    spam.ariaPressed = String(taught === "spam");
    ham.ariaPressed = String(taught === "ham");
    allow.ariaPressed = String(this.#isAllowed);
    allow.disabled = !sender;
    undo.hidden = !this.#steps.length;
    setText(this.#note, [
      taught && `Taught as ${LABELS[taught]}${teacher ? ` by ${teacher}` : ""}.`,
      this.#isAllowed && `Allowed for ${user || "everyone"}.`,
    ].filter(Boolean).join(" "));
  }
}

function envelope({ sender, user, time: when }) {
  return element(
    "p.quiet",
    element("bdi", sender || "No sender"), user && " to ", user && element("bdi", user), ` · ${time(when)}`,
  );
}

function chip({ text, contribution }) {
  return element(contribution > 0 ? "li.spam" : "li.ham", element("bdi", text), " ", element("b", signed(contribution)));
}
