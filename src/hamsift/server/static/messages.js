// Turns pasted text and files into messages. The server reads them, as it would on the command line.
//
// A message is { source, title, body, verdict, earlier }, or { source, error } if it is unusable.
// `body` is what is sent to judge or teach it, and `earlier` its labels before each lesson given here.

import { post } from "./api.js";
import { session } from "./session.js";
import { count, sentence } from "./wording.js";

const MEGABYTE = 1024 * 1024;

export async function fromText(text) {
  if (!text.trim()) return [{ error: "The box is empty. Paste a text or a mail into it, or open a file." }];
  return split(new Blob([text], { type: "text/plain" }), "");
}

/** `files` holds { file, isFolder }. It stops early once `isWanted` says no. */
export async function fromFiles(files, isWanted) {
  const messages = [];
  for (const { file, isFolder } of files) {
    if (!isWanted()) break;
    messages.push(...(await fromFile(file, isFolder)));
  }
  return messages;
}

async function fromFile(file, isFolder) {
  const refuse = (error) => [{ source: file.name, error }];
  if (isFolder) return refuse("This is a folder. Open it, and choose the mails inside.");
  const bytes = isTooLarge(file) ? file : await file.arrayBuffer().catch(() => null);
  if (!bytes) return refuse("This is a folder, or a file that the browser cannot read.");
  return split(new Blob([bytes], { type: "application/octet-stream" }), file.name);
}

// The server would hang up in the middle, and the browser would then hide its answer.
const isTooLarge = (blob) => blob.size > session.status?.most_bytes;

async function split(blob, name) {
  try {
    if (isTooLarge(blob)) {
      const limit = count(session.status.most_bytes / MEGABYTE);
      throw new Error(`This is over the page’s limit of ${limit} MB. Use hamsift classify for it.`);
    }
    return (await post("split", { name }, blob)).messages.map(toMessage);
  } catch (error) {
    return [{ source: name, error: error.message }];
  }
}

function toMessage({ source, title, verdict, mail, text, error }) {
  if (error) return { source, error: sentence(error) };
  const body = mail === undefined
    ? new Blob([JSON.stringify({ text })], { type: "application/json" })
    : new Blob([fromBase64(mail)], { type: "message/rfc822" });
  return { source, title: title || "(no subject or text)", body, verdict, earlier: [] };
}

function fromBase64(text) {
  const letters = atob(text);
  return new Uint8Array(letters.length).map((_, at) => letters.charCodeAt(at));
}
