import { readFileSync } from "node:fs";
import AxeBuilder from "@axe-core/playwright";
import { expect, inDays, test } from "./fixtures.js";

const CHARTS = ["Cumulative flow", "Cycle time", "Ageing work", "Weekly throughput", "Forecast"];
const HOSTILE = '=1+1 <img src=x onerror="alert(1)">';

const chart = (page, name) => page.getByRole("region", { name, exact: true });

async function visit({ page, kanbridge }, path) {
  if (!kanbridge.server) await kanbridge.serve();
  await page.goto(kanbridge.origin + path);
}

async function importYear(kanbridge) {
  kanbridge.run("import", (await kanbridge.trello(300)).file, "--board", "main");
}

async function csv(page, name) {
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: `${name} as CSV` }).click();
  return readFileSync(await (await download).path(), "utf8")
    .trim()
    .split("\r\n");
}

test("an empty board says why each chart is blank", async ({ board, page }) => {
  await board.open();
  await page.getByRole("link", { name: "Insights" }).click();

  for (const name of CHARTS) await expect(chart(page, name).locator(".empty")).toHaveText(/no card|7 complete days/i);
});

test("the charts, their tables and their files agree with the tools", async ({ board, kanbridge, agent, page }) => {
  await importYear(kanbridge);
  await visit(board, "/insights");
  await page.getByLabel("Filter by days").selectOption("Last year");
  await expect(page).toHaveURL(/\?board=main&days=365$/);
  const metrics = await agent("get_flow_metrics", { days: 365 });

  await expect(chart(page, "Cycle time").locator("circle")).toHaveCount(metrics.cycleTime.n);
  await expect(chart(page, "Cycle time")).toContainText(`85%: ${metrics.cycleTime.p85.days} d`);
  await expect(chart(page, "Ageing work").locator("circle")).toHaveCount(metrics.wip);
  for (const name of CHARTS) {
    await chart(page, name).getByText("Table").click();
    await expect(chart(page, name).getByRole("row")).toHaveCount((await csv(page, name)).length);
  }
  const weeks = (await csv(page, "Weekly throughput")).slice(1).map((row) => JSON.parse(`[${row}]`)[1]);
  expect(weeks.map(Number)).toEqual(metrics.throughput.weekly.counts);

  await page.getByLabel("Cards", { exact: true }).fill("5");
  await page.getByLabel("By", { exact: true }).fill(inDays(60));
  await page.getByRole("button", { name: "Forecast" }).click();
  const { when, howMany } = await agent("forecast_delivery", { cards: 5, by: inDays(60) });
  const date = new Date(when.p85.date).toLocaleDateString("en-US", { dateStyle: "medium", timeZone: "UTC" });
  await expect(chart(page, "Forecast").locator("dd").nth(1)).toHaveText(date);
  await expect(chart(page, "Forecast").locator("dd").nth(3)).toContainText(`at least ${howMany.p50} card`);
});

test("a dot names its card as text and leads to it", async ({ board, agent, page }) => {
  await agent("create_task", { title: HOSTILE, status: "Active" });
  await visit(board, "/insights");
  const dot = chart(page, "Ageing work").locator("circle");

  await dot.scrollIntoViewIfNeeded();
  await expect(async () => {
    await dot.hover();
    await expect(page.locator("#tip")).toBeVisible({ timeout: 500 });
  }).toPass();
  await expect(page.locator("#tip")).toContainText(HOSTILE);
  await expect(page.locator("img")).toHaveCount(0);
  expect((await csv(page, "Ageing work"))[1]).toContain(`"'=1+1`);
  await dot.click();
  await expect(board.dialog).toBeVisible();
});

test("the date field and the slider show the board as it was", async ({ board, kanbridge, agent, page }) => {
  await importYear(kanbridge);
  await visit(board, "/history");
  const expectBoardOf = async (at) => {
    await expect(page).toHaveURL(new RegExp(`at=${at}`));
    const { lists } = await agent("get_board_snapshot", { at });
    await expect(page.locator("#past .count")).toHaveText(lists.map(({ cardCount }) => String(cardCount)));
  };

  await page.getByLabel("The board on").fill(inDays(-300));
  await expectBoardOf(inDays(-300));
  await expect(board.column("Old Sprint")).toContainText("Archived since");
  await page.getByRole("slider").press("ArrowRight");
  await expectBoardOf(inDays(-299));
  await page.getByRole("slider").press("End");
  await expect(page.getByText("No card has moved since.")).toBeVisible();
});

test("the slider asks the tracker nothing", async ({ board, kanbridge, page }) => {
  const trello = await kanbridge.trello(50);
  Object.assign(kanbridge.env, trello.variables);
  await visit(board, `/history?board=${trello.board.id}`);
  await trello.revoke();

  await page.getByRole("slider").press("End");
  await expect(page.locator("#past > p")).toHaveText(/No card has moved since\.$/);
});

for (const [name, screen] of Object.entries({
  light: { colorScheme: "light" },
  "dark, on a phone": { colorScheme: "dark", viewport: { width: 390, height: 780 } },
})) {
  test.describe(name, () => {
    test.use(screen);

    test("the pages fit, and axe finds nothing serious", async ({ board, kanbridge, page }) => {
      test.slow();
      await importYear(kanbridge);
      for (const path of ["/insights", `/history?at=${inDays(-330)}`]) {
        await visit(board, path);
        const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
        expect(violations.filter(({ impact }) => impact === "serious" || impact === "critical")).toEqual([]);
        expect(await page.getByRole("main").evaluate((main) => main.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
      }
    });
  });
}

test.describe("on a phone", () => {
  test.use({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });

  test("every view shows the board's whole name", async ({ board, agent, page }) => {
    await agent("manage_board", { action: "create_board", name: "Spring catalogue" });
    await board.open("/?board=Spring+catalogue");
    for (const view of ["Insights", "History", "Board"]) {
      await page.getByRole("link", { name: view, exact: true }).click();
      await expect(page.locator("nav [aria-current]")).toHaveText(view);
      expect(await page.locator("h1 bdi").evaluate((name) => name.scrollWidth - name.clientWidth)).toBe(0);
    }
  });
});

test("history opens on a day that has cards, however young the board", async ({ kanbridge, agent, page }) => {
  await agent("create_task", { title: "First" });
  await kanbridge.serve();
  await page.goto(`${kanbridge.origin}/history`);

  await expect(page.locator(".card-title")).toHaveText("First");
});
