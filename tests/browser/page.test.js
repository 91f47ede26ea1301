// Opens report.html in Chromium. With SCREENSHOTS set to a folder, it leaves pictures there.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { HOSTILE, REPORTS, make, saved } from "./reports.js";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").BrowserContextOptions} Device */

/** @type {Device} */
const LAPTOP = { viewport: { width: 1280, height: 800 } };
/** @type {Device} */
const TABLET = { viewport: { width: 660, height: 900 } };
/** @type {Device} */
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, deviceScaleFactor: 2 };

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});
after(() => browser.close());
const addresses = new Map(Object.entries(REPORTS).map(([name, it]) => [name, make(name, it)]));
const screenshots = process.env.SCREENSHOTS;

/**
 * Runs `check` on a page that must log nothing, raise no dialog and ask for no other file.
 * @param {string} name
 * @param {Device} device
 * @param {(page: Page) => Promise<void>} check
 * @returns {Promise<void>}
 */
async function visit(name, device, check) {
  const address = addresses.get(name) ?? assert.fail(name);
  const page = await browser.newPage({ ...device, offline: true });
  /** @type {string[]} */
  const noise = [];
  page.on("console", (message) => noise.push(message.text()));
  page.on("pageerror", (error) => noise.push(error.message));
  page.on("dialog", (dialog) => noise.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url() === address || noise.push(request.url()));
  await page.goto(address);
  await check(page);
  await page.close();
  assert.deepEqual(noise, []);
}

/**
 * Runs in the page.
 * @returns {string[]} each text in a chart that is cut off or covers another
 */
function crowdedText() {
  return [...document.querySelectorAll("figure svg:not(.tips)")].flatMap((chart) => {
    const frame = chart.getBoundingClientRect();
    const texts = [...chart.querySelectorAll("text")]
      .map((text) => ({ words: text.textContent?.trim(), box: text.getBoundingClientRect() }))
      .filter(({ box }) => box.width > 0);
    return texts.flatMap(({ words, box }, index) => {
      const covered = texts.slice(0, index).filter(({ box: other }) => {
        const across = Math.min(box.right, other.right) - Math.max(box.left, other.left);
        const down = Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
        return across > 0 && down > 2;
      });
      const cut = box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom;
      return [...(cut ? ["the edge"] : []), ...covered.map((other) => other.words)].map(
        (what) => `${words} meets ${what}`,
      );
    });
  });
}

/**
 * Runs in the page.
 * @returns {number} the size of the smallest text in a chart, in pixels on the screen
 */
function smallestText() {
  const texts = [...document.querySelectorAll("text")].filter((text) => text.checkVisibility());
  return Math.min(
    ...texts.map((it) => parseFloat(getComputedStyle(it).fontSize) * (it.getScreenCTM()?.a ?? 0)),
  );
}

/**
 * Runs in the page.
 * @returns {string[]} each flag, flag with a short value, duration or word of a key that lies on two lines
 */
function brokenWords() {
  const words = /--[\w-]+(?: [\w%=.]{1,20}(?!\S))?|\d+[dhm] \d+[hms]\b|(?<=_)[a-z]{1,12}|[a-z]{1,12}_/g;
  return [...document.querySelectorAll("pre:not(.file), main p, dd, td, th")].flatMap((block) => {
    const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
    const broken = [];
    while (walker.nextNode()) {
      for (const word of (walker.currentNode.textContent ?? "").matchAll(words)) {
        const range = new Range();
        range.setStart(walker.currentNode, word.index);
        range.setEnd(walker.currentNode, word.index + word[0].length);
        if (range.getClientRects().length > 1) broken.push(word[0]);
      }
    }
    return broken;
  });
}

/**
 * @param {Page} page
 * @param {string} parts
 * @returns {Promise<number>} how many pixels they scroll sideways, at the most
 */
function overhang(page, parts = "html") {
  return page
    .locator(parts)
    .evaluateAll((all) => Math.max(...all.map((part) => part.scrollWidth - part.clientWidth)));
}

for (const name of addresses.keys()) {
  for (const [screen, device] of Object.entries({ laptop: LAPTOP, tablet: TABLET, phone: PHONE })) {
    test(`${name} reads on a ${screen}`, () =>
      visit(name, device, async (page) => {
        if (screenshots) {
          await page.screenshot({ path: `${screenshots}/${name}-${screen}.png`, fullPage: true });
        }
        const verdict = page.locator("main > .verdict");
        assert.match(await verdict.innerText(), /\w+ \w+/);
        assert.ok((await page.locator("figure svg:not(.tips):visible").count()) > 0);
        assert.match(await page.locator("pre").last().innerText(), /^mendsim \w+ /);
        assert.equal(await overhang(page), 0);
        assert.deepEqual(await page.evaluate(crowdedText), []);
        assert.ok((await overhang(page, ".scroll")) <= 0);
        assert.ok((await page.evaluate(smallestText)) >= 9);
        assert.deepEqual(await page.evaluate(brokenWords), []);
        const source = readFileSync(saved(`${name}/report.html`), "utf8").replace(/<pre class="file".*?<\/pre>/s, "");
        assert.equal(source.match(/(?!\n)[\p{Cc}\p{Cf}]/u)?.[0], undefined);
      }));
  }

  test(`${name} fits the width of A4`, () =>
    visit(name, { viewport: { width: 688, height: 1016 } }, async (page) => {
      await page.emulateMedia({ media: "print" });
      if (screenshots) await page.pdf({ path: `${screenshots}/${name}.pdf`, format: "A4" });
      assert.equal(await overhang(page), 0);
      assert.equal(await page.locator(".narrow:visible").count(), 0);
    }));
}

for (const name of ["run", "sweep", "compare", "tune", "fail", "backtest"]) {
  test(`users' text stays text in ${name}`, () =>
    visit(name, LAPTOP, async (page) => {
      assert.equal(await page.locator("h1").innerText(), HOSTILE);
      assert.ok((await page.title()).startsWith(HOSTILE));
      assert.ok((await page.locator("figure .wide").first().textContent())?.includes("<img"));
      assert.equal(await page.locator("img, b").count(), 0);
      assert.equal(await page.locator("script").count(), 1);
    }));
}

test("a column sorts by its numbers, up, down and back, by mouse or keyboard", () =>
  visit("sweep", LAPTOP, async (page) => {
    const table = page.getByRole("region", { name: "Ranking" });
    /** @type {(column: number) => Promise<number[]>} */
    const values = (column) =>
      table
        .locator(`td:nth-child(${column})`)
        .evaluateAll((cells) => cells.map((cell) => Number(cell.dataset.order)));
    const before = await values(2);
    const ascending = before.toSorted((a, b) => a - b);
    assert.notDeepEqual(before, ascending);
    await table.getByRole("button").nth(1).click();
    assert.deepEqual(await values(2), ascending);
    await page.keyboard.press("Enter");
    assert.deepEqual(await values(2), ascending.toReversed());
    await page.keyboard.press("Enter");
    assert.deepEqual([await values(2), await table.locator("th[aria-sort]").count()], [before, 0]);

    // As text, 10m would come before 2m.
    await table.getByRole("button", { name: "Downtime" }).click();
    const downtimes = await values(5);
    assert.ok(new Set(downtimes).size > 5);
    assert.deepEqual(downtimes, downtimes.toSorted((a, b) => a - b));
    assert.match(await table.locator("th[aria-sort]").innerText(), /Downtime/);
  }));

test("sorting keeps units apart", async () => {
  await visit("never-misses", LAPTOP, async (page) => {
    const table = page.getByRole("region", { name: "Ranking" });
    await table.getByRole("button", { name: "slo.min_serving" }).click();
    assert.deepEqual(await table.locator("td:nth-child(2)").allInnerTexts(), ["2", "5", "50%", "90%"]);
  });
  for (const [name, table] of Object.entries({ run: "Figures", compare: "Side by side" })) {
    await visit(name, LAPTOP, async (page) => {
      const region = page.getByRole("region", { name: table });
      assert.ok((await region.locator("th").count()) > 2);
      assert.equal(await region.getByRole("button").count(), 0);
    });
  }
});

test("on a phone a wide table becomes cards, whose cells are named", () =>
  visit("tune", PHONE, async (page) => {
    const cell = page.getByRole("region", { name: "Finalists" }).locator("td").last();
    const heading = await cell.evaluate((it) => getComputedStyle(it, "::before").content);
    assert.equal(heading, `"Cost against now"`);
    const rows = page.getByRole("region", { name: "Finalists" }).locator("tbody tr");
    const edges = await rows.evaluateAll((all) =>
      all.map((row) => [...row.children].map((it) => it.getBoundingClientRect().x).join()),
    );
    assert.ok(edges.length > 1);
    assert.equal(new Set(edges).size, 1, "a cell has the same place in every card");
  }));

test("on a laptop the finalists stay a table, and the commands come before the details", () =>
  visit("tune", LAPTOP, async (page) => {
    assert.ok((await page.getByRole("region", { name: "Finalists" }).locator("th").count()) >= 7);
    assert.equal(await page.locator(".cards").count(), 0);
    assert.match(await page.locator("main").innerText(), /mendsim check .*It holds/s);
  }));

test("without the script a wide table scrolls, and keeps the names of its rows", () =>
  visit("tune", { ...PHONE, javaScriptEnabled: false }, async (page) => {
    const table = page.getByRole("region", { name: "Finalists" });
    const before = await table.locator("td").first().boundingBox();
    assert.ok((await table.evaluate((it) => ((it.scrollLeft = 100), it.scrollLeft))) > 0);
    assert.equal((await table.locator("td").first().boundingBox())?.x, before?.x);
    assert.equal(await overhang(page), 0);
  }));

for (const [screen, device] of Object.entries({ laptop: LAPTOP, phone: PHONE })) {
  for (const [name, cells] of Object.entries({ "all-miss": 10, "all-miss-wide": 14, "all-miss-long": 40 })) {
    test(`each cell of ${name} says that its runs miss the SLO, on a ${screen}`, () =>
      visit(name, device, async (page) => {
        const words = await page.getByRole("figure", { name: "Misses of the SLO" }).locator("text:visible").allTextContents();
        assert.equal(words.join(" ").match(/100%\s+(of runs )?miss/g)?.length, cells);
      }));
  }
}

test("a sweep states its SLO, and one bound for a chance", async () => {
  await visit("sweep", LAPTOP, async (page) => {
    assert.match(await page.locator("main dl").first().innerText(), /SLO\s+at least 7 VMs/);
  });
  await visit("never-misses", LAPTOP, async (page) => {
    const text = await page.locator("main").innerText();
    assert.deepEqual([text.includes("0.75%"), text.includes("0.95%")], [true, false]);
  });
});

test("a pass and a failure look different", async () => {
  const looks = new Set();
  for (const name of ["pass", "fail"]) {
    await visit(name, LAPTOP, async (page) => {
      const verdict = page.locator(".verdict");
      assert.match(await verdict.innerText(), new RegExp(name));
      looks.add(await verdict.evaluate((it) => getComputedStyle(it).backgroundColor));
    });
  }
  assert.equal(looks.size, 2);
});

test("a run that misses the SLO looks bad, and one with no fault does not look good", async () => {
  const tones = { "always-down": "bad", "no-faults": "neutral", "keeps-slo": "good" };
  for (const [name, tone] of Object.entries(tones)) {
    await visit(name, LAPTOP, async (page) => {
      assert.equal(await page.locator(".verdict").getAttribute("data-tone"), tone, name);
    });
  }
});

test("a print has the incident's steps, or says that it has not", () =>
  visit("run", LAPTOP, async (page) => {
    await page.emulateMedia({ media: "print" });
    for (const open of [true, false]) {
      await page.locator("details").evaluate((it, state) => it.toggleAttribute("open", state), open);
      const shown = [page.locator("details table"), page.getByText("not printed")];
      assert.deepEqual(await Promise.all(shown.map((it) => it.isVisible())), [open, !open]);
    }
  }));

test("the keyboard reaches the tips of a chart", () =>
  visit("sweep", LAPTOP, async (page) => {
    const tip = page.getByRole("tooltip");
    await page.keyboard.press("Tab");
    assert.match(await tip.innerText(), /Mean rollout time/);
    await page.keyboard.press("Tab");
    const first = await tip.innerText();
    assert.match(first, /Rank \d+/);
    await page.keyboard.press("ArrowRight");
    assert.notEqual(await tip.innerText(), first);
    await page.keyboard.press("ArrowLeft");
    assert.deepEqual([await tip.innerText(), await tip.isVisible()], [first, true]);
    await page.keyboard.press("Escape");
    assert.ok(await tip.isHidden());
  }));

for (const [gesture, device] of /** @type {const} */ ([["hover", LAPTOP], ["tap", PHONE]])) {
  test(`a lane gives its reason on ${gesture}`, () =>
    visit("run", device, async (page) => {
      const tip = page.getByRole("tooltip");
      const lane = page.locator(`rect[data-tip*=": STOPPING_INSTANCE,"]:visible`).last();
      assert.ok(await tip.isHidden());
      await lane.scrollIntoViewIfNeeded();
      await page.evaluate(() => new Promise(requestAnimationFrame));
      await lane[gesture]();
      assert.match(await tip.innerText(), /^VM \d+: STOPPING_INSTANCE.*\n.*STOPPING_INSTANCE: \w+/);
      const box = (await tip.boundingBox()) ?? assert.fail("the tip is hidden");
      assert.ok(box.x >= 0 && box.x + box.width <= (device.viewport?.width ?? 0));
      if (screenshots) await page.screenshot({ path: `${screenshots}/${gesture}.png` });
      await page.getByRole("heading", { name: "The worst run", exact: true })[gesture]();
      assert.ok(await tip.isHidden());
    }));
}

test("the patch is copied from the page byte for byte", () =>
  visit("patch", { ...LAPTOP, permissions: ["clipboard-read", "clipboard-write"] }, async (page) => {
    const patch = readFileSync(saved("patch/change.patch"), "utf8");
    assert.match(patch, /\tnullable = 1 < 2 && true\r\n/);
    await page.getByRole("heading", { name: /To patch .*infra\/variables\.tf/ }).waitFor();
    await page.getByRole("button", { name: "Copy" }).click();
    await page.getByRole("button", { name: "Copied" }).waitFor();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), patch);
  }));

test("each group has a page under its own name, which leads back", async () => {
  const page = await browser.newPage({ offline: true });
  await page.goto(saved("all-groups/report.html").href);
  const names = await page.locator("td a").allInnerTexts();
  assert.equal(new Set(names).size, 10);
  for (const name of names) {
    await page.getByRole("link", { name, exact: true }).click();
    assert.equal(await page.title(), `${name}: mendsim run`);
    await page.getByRole("link", { name: "All the groups" }).click();
  }
  await page.close();
});

test("each printed sheet of a long table has its headings", () =>
  visit("many-values", LAPTOP, async (page) => {
    const pdf = await page.pdf({ format: "A4" });
    const sheets = execFileSync("pdftotext", ["-layout", "-", "-"], { input: pdf, encoding: "utf8" }).split("\f");
    const ofTable = sheets.filter((sheet) => /^ *\d+ +\d+ +\d+ +race /m.test(sheet));
    assert.ok(ofTable.length > 2);
    for (const sheet of ofTable) assert.match(sheet, /Rank .*healing/);
  }));
