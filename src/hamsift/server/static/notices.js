// The strip that stays in sight: what is under way, and what failed. A failure stays until it is
// dismissed, whatever else happens meanwhile.

import { $, button, element } from "./dom.js";

export function notify(text, role = "status") {
  for (const old of [...$("notices").children]) {
    if (old.firstChild.textContent === text) old.remove();
  }
  const notice = element(`div.notice.${role}`, element("p", text), button("Dismiss", () => notice.remove()));
  notice.firstChild.role = role;
  $("notices").append(notice);
}

/** Shows a busy sign during `action`. Gives its result, or undefined after showing its failure. */
export async function attempt(doing, action) {
  const sign = element("div.notice.busy", element("p", `${doing}…`));
  sign.role = "status";
  $("notices").append(sign);
  try {
    return await action();
  } catch (error) {
    notify(`${doing} failed. ${error.message}`, "alert");
    return undefined;
  } finally {
    sign.remove();
  }
}
