// Makes the pages that the tests open, by running the program.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const HOSTILE = `<img src=x onerror="alert(1)"></svg><script>alert(2)</script> & 'магазин'`;
const LONG = "очень_длинное_название_без_единого_пробела_".repeat(4);
const TEN_GROUPS = fileURLToPath(new URL("../cases/advice/ten-groups", import.meta.url));

const shop = {
  name: HOSTILE,
  duration: "7d",
  runs: 200,
  group: {
    size: 9,
    zones: ["ru-central1-a", "<b>зона</b>", "ru-central1-d"],
    max_unavailable: 1,
    max_expansion: 0,
    health_check: {},
    balancer: {},
  },
  events: [
    { kind: "crash", mtbf: "60d" },
    { kind: "hang", mean_interval: "5d", share: "50%" },
  ],
};

/** @typedef {{ scenario?: object, command: string, status?: number, input?: string }} Report */

/** @type {(rows: string, columns: string) => Report} */
const allMiss = (rows, columns) => ({
  scenario: {
    ...shop,
    duration: "1d",
    events: [{ kind: "hang", at: "1h", vms: "all" }],
    slo: { target: "99.99%" },
  },
  command: `sweep --runs 5 --vary max_unavailable=${rows} --vary max_expansion=${columns}`,
});

/** @type {Record<string, Report>} */
export const REPORTS = {
  run: { scenario: shop, command: "run" },
  sweep: { scenario: { ...shop, events: [...shop.events, { kind: "update", every: "3d" }] }, command: "sweep --vary max_unavailable=0..3 --vary max_expansion=0..3" },
  compare: { scenario: shop, command: "compare --with max_unavailable=3" },
  pass: { scenario: { ...shop, events: [] }, command: "check" },
  fail: { scenario: shop, command: "check --max-miss 1%", status: 1 },
  backtest: { scenario: shop, command: "backtest --log console.log" },
  tune: {
    scenario: { ...shop, duration: "2d" },
    command: "tune --max-miss 20% --limits-only --vary max_unavailable=1..3 --vary max_expansion=0,2 --vary size=9,10 --vary health_check.interval=2s,5s",
  },
  patch: { command: "tune --runs 100 --limits-only --vary size=9,11", input: "infra" },
  "all-groups": { command: "run --runs 20 --all", input: TEN_GROUPS },
  "one-run": { scenario: { ...shop, name: LONG }, command: "run --runs 1 --set size=3" },
  "no-faults": { scenario: { ...shop, events: [] }, command: "run" },
  "keeps-slo": { scenario: shop, command: "run --set slo.target=90%" },
  "always-down": {
    scenario: {
      group: { size: 3, max_unavailable: 1 },
      events: [{ kind: "hang", at: "0s", vms: "all" }],
    },
    command: "run --runs 40",
  },
  "ten-thousand-vms": {
    scenario: { ...shop, duration: "1d", events: [{ kind: "hang", at: "1h", share: "40%" }] },
    command: "run --runs 2 --set size=10000 --set max_unavailable=100",
  },
  overload: {
    scenario: {
      ...shop,
      load: { demand: 600, vm_capacity: 100 },
      events: [{ kind: "spike", mean_interval: "3d", factor: 2, lasts: "10m" }],
    },
    command: "run --runs 20",
  },
  "one-value": { scenario: { ...shop, events: [] }, command: "sweep --vary max_unavailable=1" },
  "all-miss": allMiss("1,2", "0..4"),
  "all-miss-wide": allMiss("1,2", "0..6"),
  "all-miss-long": allMiss("1..20", "0,1"),
  "never-misses": {
    scenario: { ...shop, duration: "1h", events: [] },
    command: "sweep --runs 400 --vary slo.min_serving=5,2,50%,90%",
  },
  "control-characters": {
    scenario: { ...shop, duration: "1d" },
    command: "sweep --runs 5 --vary max_unavailable=1,2 --vary zones=[a\u202eb],[\"c\\u0007d\"]",
  },
  "many-values": {
    scenario: shop,
    command: "sweep --runs 10 --vary health_check.unhealthy_threshold=2,10 --vary max_unavailable=1..60 --vary healing=race,restart-first",
  },
};

const program = process.env.MENDSIM ?? "mendsim";
const folder = mkdtempSync(join(tmpdir(), "mendsim-browser-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
copyFileSync(new URL("../cases/console.log", import.meta.url), join(folder, "console.log"));

// As Windows saves it, with tabs, and with markup beside a line that the patch changes.
cpSync(new URL("../../examples/terraform", import.meta.url), join(folder, "infra"), { recursive: true });
const variables = join(folder, "infra/variables.tf");
const marked = readFileSync(variables, "utf8").replace(/ +default += 9\n/, "\tdefault = 9\n\tnullable = 1 < 2 && true\n");
writeFileSync(variables, marked.replaceAll("\n", "\r\n"));

/**
 * @param {string} path from the folder of a report that was made, such as `patch/change.patch`
 * @returns {URL}
 */
export const saved = (path) => pathToFileURL(join(folder, path));

/**
 * @param {string} name
 * @param {Report} report
 * @returns {string} the address of its page, which has a folder to itself
 */
export function make(name, { scenario, command, status = 0, input = `${name}.yaml` }) {
  if (scenario) writeFileSync(join(folder, input), JSON.stringify(scenario));
  const words = [...command.split(" "), "--out", name, input];
  const ended = spawnSync(program, words, { cwd: folder, encoding: "utf8" });
  assert.equal(ended.status, status, `${name}: ${ended.stderr}`);
  const alone = join(mkdtempSync(join(folder, "page-")), "report.html");
  copyFileSync(join(folder, name, "report.html"), alone);
  return pathToFileURL(alone).href;
}
