// Homework, from the teacher's browser to the student's and back. Each tab has a profile of its own.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { Tab } from "./harness.mjs";
import { drop, inBrowser, trainFor } from "./setup.mjs";

const pageTest = inBrowser("none");
const ANSWER = "<b>x</b> & y";

async function write(tab, field, text) {
  await tab.click(field);
  await tab.page.keyboard.type(text);
  await tab.drawn();
}

/** Pins the view on show, and waits until the browser has kept this many. */
async function pin(tab, count) {
  await tab.click("Pin this view");
  await tab.page.waitForFunction((count) => JSON.parse(localStorage["backstep-homework"]).drafts[0].answers[0].pins.length === count, count);
}

pageTest("homework is set, answered, kept through a reload, and its pins are reproduced", "?pretrained=spiral-flow&t=500", async (teacher, context) => {
  const profile = async (url) => {
    const tab = await Tab.open(teacher.page.context().browser(), url, { deviceScaleFactor: 0.5, reducedMotion: "reduce", serviceWorkers: "block" });
    context.after(() => tab.page.context().close());
    return tab;
  };
  await teacher.idle();
  await teacher.click("Homework");
  await teacher.click("Write a problem set");
  await write(teacher, "Title", "Week 1");
  await write(teacher, "Text of question 1", "Why?");
  await teacher.click("Start here, question 1");
  await teacher.click("Copy the link");
  const link = await teacher.page.evaluate(() => navigator.clipboard.readText());

  const student = await profile(link);
  const { t } = await student.idle();
  assert.equal(t, (await teacher.state()).t);
  await student.send("next");
  await student.until((state) => state.inspecting && !state.busy && state.t < t);
  await pin(student, 1);
  const { step } = await trainFor(student, 1);
  await pin(student, 2);
  await write(student, "Your answer", ANSWER);
  await student.page.reload();
  await student.idle();
  await write(student, "Your name", "Ada");
  const [download] = await Promise.all([student.page.waitForEvent("download"), student.click("Save the hand-in")]);
  const file = `${await download.path()}.html`;
  await download.saveAs(file);
  assert.doesNotMatch(readFileSync(file, "utf8"), /<b>/);

  const marker = await profile(pathToFileURL(file).href);
  const page = marker.page;
  assert.deepEqual([await page.textContent("#name"), await page.textContent(".answer")], ["Ada", ANSWER]);
  assert.ok(await page.locator("img").first().evaluate((image) => image.naturalWidth > 300));
  const cells = (tables) => tables.map((table) => Array.from(table.rows, (row) => Array.from(row.cells, (cell) => cell.textContent)));
  const [pinned, trained] = await page.locator("table").evaluateAll(cells);
  assert.ok(pinned.some(([name]) => name.startsWith("its x̂₀")));
  await page.click("a");
  await page.waitForFunction(() => window.backstep);
  assert.deepEqual((await marker.until((state) => state.inspecting && !state.busy)).readings, pinned);

  // Only the hand-in holds the second pin's weights.
  await drop(teacher, "hand-in.html", readFileSync(file, "utf8"));
  await teacher.until((state) => state.step === step && !state.busy && String(state.readings) === String(trained));
  await teacher.place("Recompute the pins");
  assert.deepEqual([...student.errors, ...marker.errors], []);
}, { permissions: ["clipboard-read", "clipboard-write"] });
