// Keeps the columns up to date. Each holds only the cards around those in view, and fetches more as it scrolls.

import { all, closest, on, one } from "./dom.js";
import { filters } from "./filters.js";
import { showNote } from "./notes.js";
import { address, Part, place, request } from "./server.js";

/** How near to view, in pixels, something must come to be fetched. */
const REACH = 600;

/** @typedef {{ list: HTMLElement, inView: { card: HTMLElement, cursor?: string, box: DOMRect }[] }} Sight */

/** The id of a card to fetch and scroll to, wherever in its column it is. */
let revealing = "";
let shownFilters = filters().toString();
let requested = "";
let scrolled = false;

export const columns = new Part(nextUrl, ({ code, elements }) => {
  if (code) return code === "UNREACHABLE" ? undefined : showNote(elements, null);
  const refiltered = shownFilters !== filters().toString();
  const before = refiltered ? [] : nearColumns().map(sight);
  shownFilters = filters().toString();
  place(elements);
  if (refiltered) showFirstMatch();
  before.forEach(holdStill);
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) before.forEach(glide);
  cardWithId(revealing)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  revealing = "";
  requestAnimationFrame(fetchWhatIsNear);
});

/** @param {string} id */
export function cardWithId(id) {
  return document.getElementById(`card-${id}`);
}

/**
 * @param {HTMLElement | null | undefined} card
 */
export function focusCard(card) {
  if (!card) return;
  one(".card-title", HTMLElement, card).focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/**
 * Brings a card into view at the next update.
 * @param {string} id
 */
export function reveal(id) {
  revealing = id;
}

function nextUrl() {
  requested = url();
  return requested;
}

function url() {
  const query = filters();
  const keepsPlace = shownFilters === query.toString();
  const near = nearColumns();
  const places = all(".column").flatMap((column) => {
    const inView = keepsPlace && isPastItsTop(column) ? sight(column).inView : [];
    const cursor = inView[Math.floor(inView.length / 2)]?.cursor;
    return cursor ? [`${column.dataset.number}:${cursor}`] : near.includes(column) ? [column.dataset.number] : [];
  });
  query.set("columns", places.join(","));
  if (revealing) query.set("reveal", revealing);
  return address("/parts/board", query);
}

/**
 * Whether the cards at the top of the column are no longer enough.
 * @param {HTMLElement} column
 */
function isPastItsTop(column) {
  return Boolean(column.dataset.uiGrown) || one(".cards", HTMLElement, column).scrollTop > 0;
}

function showFirstMatch() {
  for (const list of all(".cards")) list.scrollTop = 0;
  const isInView = (/** @type {HTMLElement} */ card) => {
    const { left, right } = card.getBoundingClientRect();
    return left >= 0 && right <= innerWidth;
  };
  const firsts = all(".card:first-child");
  if (!firsts.some(isInView)) firsts[0]?.scrollIntoView({ block: "nearest", inline: "center" });
}

function nearColumns() {
  return all(".column").filter((column) => {
    const { left, right } = column.getBoundingClientRect();
    return right > -REACH && left < innerWidth + REACH;
  });
}

/**
 * @param {HTMLElement} column
 * @returns {Sight}
 */
function sight(column) {
  const list = one(".cards", HTMLElement, column);
  const { top, bottom } = list.getBoundingClientRect();
  const cards = all(".card:not([data-ui-held])", list);
  const placed = cards.map((card) => ({ card, cursor: card.dataset.cursor, box: card.getBoundingClientRect() }));
  return { list, inView: placed.filter(({ box }) => box.bottom > top && box.top < bottom) };
}

/**
 * Scrolls so that the cards in view stay where they were, whatever came or went above them.
 * @param {Sight} before
 */
function holdStill({ list, inView }) {
  const anchor = inView.find(({ card, cursor }) => card.parentElement === list && card.dataset.cursor === cursor);
  const wasAtTop = inView[0] && inView[0].box.top >= list.getBoundingClientRect().top && list.scrollTop === 0;
  if (!anchor || wasAtTop) return;
  const shift = anchor.card.getBoundingClientRect().top - anchor.box.top;
  if (Math.abs(shift) >= 1) list.scrollTop += shift;
}

/**
 * Lets the eye follow what moved.
 * @param {Sight} before
 */
function glide({ list, inView }) {
  for (const { card, box } of inView) {
    const shift = box.top - card.getBoundingClientRect().top;
    if (card.parentElement !== list) card.animate({ opacity: [0.3, 1], scale: [0.96, 1] }, 200);
    else if (Math.abs(shift) >= 1)
      card.animate({ translate: [`0 ${shift}px`, "0 0"] }, { duration: 160, easing: "ease-out" });
  }
}

function fetchWhatIsNear() {
  scrolled = false;
  const short = nearColumns().filter((column) => {
    const { top, bottom } = column.getBoundingClientRect();
    return all(".more", column).some((more) => {
      const box = more.getBoundingClientRect();
      return box.bottom > top - REACH && box.top < bottom + REACH;
    });
  });
  // The page opens with fewer cards than any later request brings.
  if (requested) for (const column of short) column.dataset.uiGrown = "yes";
  // A screen taller than a column's window must not ask for that window for ever.
  if (short.length && url() !== requested) columns.refresh();
}

function onScroll() {
  if (!scrolled) requestAnimationFrame(fetchWhatIsNear);
  scrolled = true;
}

on("click", "#suggest", async () => {
  const { elements } = await request(address("/parts/suggestion"));
  const id = elements[0]?.dataset.card;
  if (id) {
    reveal(id);
    await columns.reload();
    if (!cardWithId(id)) {
      one("#filters", HTMLFormElement).reset();
      reveal(id);
      await columns.reload();
    }
  }
  const card = cardWithId(id ?? "");
  showNote(elements, card);
  focusCard(card);
});

on("click", "[data-starts-adding]", () => all(".quick-add input")[0]?.focus());

document.addEventListener("answered", (event) => {
  const id = event instanceof CustomEvent && event.detail.elements[0]?.dataset.card;
  if (id && closest(event.target, ".quick-add")) reveal(id);
});
document.addEventListener("filtered", () => columns.reload());
one("#board", HTMLElement).addEventListener("scroll", onScroll, { capture: true, passive: true });
addEventListener("resize", onScroll);
onScroll();
