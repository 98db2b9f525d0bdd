// Requests to the server, and the parts of the page that it renders.

import { parse } from "./dom.js";
import { morph } from "./morph.js";

export const boardName = document.body.dataset.board ?? "";

/** One session of changes, which the activity panel can undo as a whole. */
const tab = sessionStorage.getItem("tab") ?? crypto.getRandomValues(new Uint32Array(2)).join("");
sessionStorage.setItem("tab", tab);

/**
 * @param {string} path
 * @param {Record<string, string> | URLSearchParams} query
 */
export function address(path, query = {}) {
  const search = new URLSearchParams(query);
  if (boardName) search.set("board", boardName);
  return `${path}?${search}`;
}

/**
 * What the server said, as HTML. `code` is empty unless the request failed.
 * @typedef {{ code: string, elements: HTMLElement[] }} Reply
 */

/**
 * @param {string} url
 * @param {RequestInit} options
 * @returns {Promise<Reply>}
 */
export async function request(url, options = {}) {
  try {
    const response = await fetch(url, { ...options, headers: { ...options.headers, "Kanbridge-Tab": tab } });
    // The sign-in has ended, and the page itself leads to a new one.
    if (response.status === 401) location.reload();
    const code = response.headers.get("Kanbridge-Error") ?? "";
    if (response.ok || code) return { code, elements: parse(await response.text()) };
  } catch {
    // The same to the user as an answer from a proxy that cannot reach the server.
  }
  return { code: "UNREACHABLE", elements: parse(document.getElementById("unreachable")?.innerHTML ?? "") };
}

/**
 * @param {string} url
 * @param {unknown} body
 */
export function post(url, body) {
  return request(url, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

/**
 * Puts each element in the place of the one with its id.
 * @param {HTMLElement[]} elements
 */
export function place(elements) {
  for (const element of elements) {
    const present = document.getElementById(element.id);
    if (present) morph(present, element);
  }
}

/** A part of the page that follows the store. It has one request under way at most. */
export class Part {
  /** @type {Part[]} */
  static #all = [];
  #url;
  #show;
  #latest = Promise.resolve();
  #queued = false;
  #isReloading = false;
  #underWay = new AbortController();

  /**
   * @param {(isReloading: boolean) => string | null} url null while the part is hidden
   * @param {(reply: Reply) => void} show
   */
  constructor(url, show = ({ elements }) => place(elements)) {
    this.#url = url;
    this.#show = show;
    Part.#all.push(this);
  }

  /** After a change by someone else. */
  static refreshAll() {
    return Promise.all(Part.#all.map((part) => part.refresh()));
  }

  /** After a change made here. */
  static reloadAll() {
    return Promise.all(Part.#all.map((part) => part.reload()));
  }

  /** Resolves once the part shows a state that is no older than this call. */
  refresh() {
    if (!this.#queued) {
      this.#queued = true;
      const load = () => this.#load();
      this.#latest = this.#latest.then(load, load);
    }
    return this.#latest;
  }

  /** The same, but an answer that is already on its way is out of date and is never shown. */
  reload() {
    this.#underWay.abort();
    this.#isReloading = true;
    return this.refresh();
  }

  async #load() {
    this.#queued = false;
    const url = this.#url(this.#isReloading);
    this.#isReloading = false;
    if (!url) return;
    this.#underWay = new AbortController();
    const { signal } = this.#underWay;
    const reply = await request(url, { signal });
    if (!signal.aborted) this.#show(reply);
  }
}
