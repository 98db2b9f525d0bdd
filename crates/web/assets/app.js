// Speaks the MCP Apps protocol with the client that frames this page.

const PROTOCOL = "2026-01-26";
const URI = "ui://kanbridge/app";

/**
 * The fields that this page reads, of any message's parameters or result.
 * @typedef {{
 *   arguments?: Record<string, unknown>,
 *   content?: { text?: string }[],
 *   contents?: { text?: string }[],
 *   isError?: boolean,
 *   theme?: string,
 *   hostContext?: { theme?: string },
 *   hostCapabilities?: { serverResources?: object },
 * }} Fields
 * @typedef {{ id?: number, method?: string, params?: Fields, result?: Fields, error?: { message: string } }} Message
 */

/** @type {Map<number, (reply: Message) => void>} */
const awaited = new Map();
const tabs = [...document.querySelectorAll("nav button")].filter((tab) => tab instanceof HTMLElement);
let lastId = 0;
let canRead = false;
/** The tool's arguments, which the views take too. */
let query = new URLSearchParams();
/** The tool's answer in words, for when no view can be had. */
let answer = "";

/** @param {object} message */
function send(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/**
 * @param {string} method
 * @param {object} params
 * @returns {Promise<Message>}
 */
function ask(method, params) {
  const id = ++lastId;
  send({ id, method, params });
  return new Promise((resolve) => awaited.set(id, resolve));
}

/** @param {string} text */
function say(text) {
  document.getElementById("view")?.replaceChildren(Object.assign(document.createElement("pre"), { textContent: text }));
}

/** @param {string} view */
async function show(view) {
  for (const tab of tabs) tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  const { result, error } = await ask("resources/read", { uri: `${URI}/${view}?${query}` });
  const place = document.getElementById("view");
  if (!place || !tabs.some((tab) => tab.ariaCurrent && tab.dataset.view === view)) return;
  const html = result?.contents?.[0]?.text;
  // The server has escaped every user's text.
  if (html) place.innerHTML = html;
  else say(`${answer}\n\n${error?.message ?? ""}`.trim());
}

/** @param {string | undefined} theme */
function follow(theme) {
  if (theme) document.documentElement.dataset.theme = theme;
}

/** @param {Message} message */
function receive({ id, method, params, ...reply }) {
  if (id !== undefined && method) {
    const isKnown = method === "ping" || method === "ui/resource-teardown";
    send(isKnown ? { id, result: {} } : { id, error: { code: -32601, message: "Method not found" } });
  } else if (id !== undefined) {
    awaited.get(id)?.(reply);
    awaited.delete(id);
  } else if (method === "ui/notifications/host-context-changed") {
    follow(params?.theme);
  } else if (method === "ui/notifications/tool-cancelled") {
    say("The call was cancelled.");
  } else if (method === "ui/notifications/tool-input") {
    const given = Object.entries(params?.arguments ?? {}).filter(([, value]) => value !== null && value !== "");
    query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  } else if (method === "ui/notifications/tool-result") {
    answer = params?.content?.[0]?.text ?? "";
    const hasViews = canRead && !params?.isError;
    document.querySelector("nav")?.toggleAttribute("hidden", !hasViews);
    if (hasViews) show(query.has("at") ? "history" : "insights");
    else say(answer);
  }
}

addEventListener("message", ({ source, data }) => {
  if (source === parent && data?.jsonrpc === "2.0") receive(data);
});

for (const tab of tabs) tab.addEventListener("click", () => show(tab.dataset.view ?? ""));

// The sandbox cannot navigate, so the client opens a card's page on the web board.
document.addEventListener("click", (event) => {
  const path = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
  if (!path) return;
  event.preventDefault();
  ask("ui/open-link", { url: new URL(path, document.body.dataset.site).href });
});

const appInfo = { name: "kanbridge", version: document.body.dataset.version };
ask("ui/initialize", { protocolVersion: PROTOCOL, appInfo, appCapabilities: {} }).then(({ result }) => {
  canRead = Boolean(result?.hostCapabilities?.serverResources);
  follow(result?.hostContext?.theme);
  send({ method: "ui/notifications/initialized" });
  const report = () =>
    send({ method: "ui/notifications/size-changed", params: { height: document.body.offsetHeight } });
  new ResizeObserver(report).observe(document.body);
});
