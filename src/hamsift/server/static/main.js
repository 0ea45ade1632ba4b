// Starts the page, and shows the view that the address names after its #.
//
// Each view is a module that exports `enter`: check.js, review.js and health.js.
// They ask the server through api.js, and share its status through session.js.

import { keepToken } from "./api.js";
import * as check from "./check.js";
import { $ } from "./dom.js";
import * as health from "./health.js";
import * as review from "./review.js";
import { refreshStatus, session } from "./session.js";

const VIEWS = { check, review, health };

async function route() {
  if (keepToken() || !session.status) await refreshStatus();
  const wanted = location.hash.slice(1);
  const name = Object.hasOwn(VIEWS, wanted) && !$(`${wanted}-tab`).hidden ? wanted : "check";
  for (const view of Object.keys(VIEWS)) {
    $(view).hidden = view !== name;
    $(`${view}-tab`).ariaCurrent = view === name ? "page" : null;
  }
  VIEWS[name].enter();
}

addEventListener("hashchange", route);
route();
