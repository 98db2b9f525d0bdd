// The card dialog, which the URL opens and closes. A half-typed text waits for the card to be opened again.

import { cardWithId, focusCard } from "./columns.js";
import { all, closest, on, one } from "./dom.js";
import { showNote } from "./notes.js";
import { address, Part, place } from "./server.js";

/** For this long, a remote card is read from its tracker again only if it has changed. */
const FRESH_MS = 45_000;

const dialog = one("#card-dialog", HTMLDialogElement);
const content = one("#card", HTMLElement);
const boardTitle = document.body.dataset.title ?? "";
/** @type {Map<string, HTMLElement>} by the id of their form, which names its card */
const drafts = new Map();
const cameForCard = Boolean(openId());
let isOpening = false;
let rows = "";
let readAt = Date.now();

const card = new Part(
  (isReloading) => {
    const id = openId();
    const seen = !isReloading && Date.now() - readAt < FRESH_MS && content.dataset.edition;
    return id ? address(`/parts/cards/${id}`, { ...(rows && { rows }), ...(seen && { seen }) }) : null;
  },
  ({ code, elements }) => {
    if (code) {
      if (isOpening || code !== "UNREACHABLE") showNote(elements, null);
      if (!dialog.open) history.replaceState(null, "", boardAddress());
    } else if (elements.length) {
      readAt = Date.now();
      if (isOpening) putAway();
      place(elements);
      if (isOpening) open();
    }
    isOpening = false;
  },
);

/** As the URL spells it. */
function openId() {
  return location.pathname.match(/^\/cards\/([^/]+)/)?.[1];
}

function boardAddress() {
  // A card's own address need not name its board.
  return cameForCard ? address("/", new URLSearchParams(location.search)) : `/${location.search}`;
}

function open() {
  for (const form of all("form[id]", content)) {
    const draft = drafts.get(form.id);
    if (draft) form.replaceWith(draft);
    drafts.delete(form.id);
  }
  if (!dialog.open) dialog.showModal();
  dialog.focus();
  dialog.scrollTop = 0;
  document.title = content.dataset.title ?? boardTitle;
}

function putAway() {
  for (const form of content.querySelectorAll("form")) {
    if (!("uiDraft" in form.dataset)) continue;
    if ("saves" in form.dataset && form.checkValidity()) form.requestSubmit();
    else if (form.matches(".editor, .comment-form")) drafts.set(form.id, form);
  }
  for (const note of all(".note", dialog)) note.remove();
  content.replaceChildren();
}

function followAddress() {
  isOpening = Boolean(openId());
  rows = "";
  card.reload();
  if (!isOpening) dialog.close();
}

on("click", "a[data-opens-card], .card", (element, event) => {
  const link = element instanceof HTMLAnchorElement ? element : one(".card-title", HTMLAnchorElement, element);
  if (event.ctrlKey || event.metaKey || event.shiftKey || (link !== element && closest(event.target, ".note"))) return;
  event.preventDefault();
  const url = new URL(link.href);
  for (const [name, value] of new URLSearchParams(location.search)) url.searchParams.set(name, value);
  history.pushState(null, "", url);
  followAddress();
});

on("click", "#card [data-rows]", (button) => {
  rows = button.dataset.rows ?? "";
  card.reload();
});

dialog.addEventListener("close", () => {
  if (dialog.open) return;
  const id = content.dataset.card ?? "";
  putAway();
  document.title = boardTitle;
  if (openId() && !isOpening) history.pushState(null, "", boardAddress());
  card.reload();
  if (!closest(document.activeElement, "aside")) focusCard(cardWithId(id));
});

addEventListener("popstate", followAddress);
addEventListener("beforeunload", (event) => {
  const texts = [content, ...drafts.values()].flatMap((holder) => [...holder.querySelectorAll("textarea")]);
  if (texts.some((text) => text.value !== text.defaultValue)) event.preventDefault();
});

if (openId()) open();
