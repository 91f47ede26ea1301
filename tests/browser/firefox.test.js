// Playwright drives only its own build of Firefox, so Puppeteer drives the one that users have.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { launch } from "puppeteer-core";
import { REPORTS, make, saved } from "./reports.js";

test("in Firefox the page fits a phone, and the patch is copied byte for byte", async (context) => {
  const browser = await launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX ?? assert.fail("FIREFOX must name the browser"),
    extraPrefsFirefox: {
      // Lets a page read the clipboard without asking.
      "dom.events.testing.asyncClipboard": true,
      "network.dns.disabled": true,
    },
  });
  context.after(() => browser.close());
  const page = await browser.newPage();
  await page.setViewport({ width: 360, height: 740 });
  await page.goto(make("patch", REPORTS.patch ?? assert.fail()));
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/firefox.png`, fullPage: true });
  assert.equal(await page.$eval("html", (html) => html.scrollWidth - html.clientWidth), 0);

  await page.click("button.copy");
  await page.waitForSelector("button::-p-text(Copied)");
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(copied, readFileSync(saved("patch/change.patch"), "utf8"));
});
