// The page through roles, names and keys alone, as a screen reader meets it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { listen, ROOT, Tab } from "./harness.mjs";
import { inBrowser, SITE_URL, smallModel } from "./setup.mjs";

const pageTest = inBrowser("none");
const LAPTOP = { width: 1366, height: 768 };

const find = (tab, role, name) => tab.page.getByRole(role, { name, exact: true, disabled: false });
const focusedName = (tab) => tab.page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.id);
const hears = (tab, words) => tab.page.getByRole("log").getByText(words).last().textContent();
const numbersIn = (text) => text.replaceAll("−", "-").match(/-?\d+(\.\d+)?/g).map(Number);

async function keys(tab, ...keys) {
  for (const key of keys) {
    await tab.page.keyboard.press(key);
    await tab.mirrored();
  }
}

async function press(tab, name, role = "button") {
  await find(tab, role, name).focus();
  await keys(tab, "Enter");
}

async function write(tab, name, text) {
  await find(tab, "textbox", name).pressSequentially(text);
  await tab.mirrored();
}

/** From the table of a figure's numbers, which it opens and closes. */
async function cell(tab, figure, row, column) {
  const within = tab.page.getByRole("figure", { name: figure, exact: true });
  const summary = within.getByText(`Numbers of ${figure}`).first();
  await summary.press("Enter");
  const cells = within.getByRole("row").filter({ has: tab.page.getByRole("rowheader", { name: row }) }).getByRole("cell");
  await cells.first().waitFor({ state: "attached" });
  const columns = await within.getByRole("columnheader").allTextContents();
  const text = await cells.nth(columns.findIndex((name) => column.test(name)) - 1).textContent();
  await summary.press("Enter");
  return numbersIn(text)[0];
}

/** Every rule of WCAG 2.1 at levels A and AA that axe-core can test, and its best practices. */
async function checkWithAxe(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(readFileSync(`${ROOT}node_modules/axe-core/axe.min.js`, "utf8"));
  const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "best-practice"];
  const faults = await page.evaluate(async (runOnly) => {
    const { violations } = await window.axe.run({ runOnly, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`));
  }, runOnly);
  assert.deepEqual(faults, []);
}

pageTest("problem set 1 is done and handed in through roles and names, and axe-core finds no fault on the way", "", async (tab) => {
  const answers = [];
  async function pin(number = 1) {
    await tab.idle();
    await press(tab, "Pin this view");
    await find(tab, "button", `Open pin ${number}`).waitFor();
  }
  async function answer(text) {
    answers.push(text);
    await write(tab, "Your answer", text);
    await checkWithAxe(tab.page);
  }
  async function question(number) {
    await press(tab, `Question ${number}`);
    await press(tab, "Open its view");
  }
  await tab.idle();
  await press(tab, "Homework");
  await press(tab, "1. The chain and its bound");

  await hears(tab, /^t = 300\./);
  const share = await cell(tab, "signal left", /^t = 300$/, /signal|ᾱ/);
  assert.ok(Math.abs(share - 0.396) < 0.001, `ᾱ is ${share}`);
  assert.ok(Math.abs((await cell(tab, "Pane 1", /^samples/, /root mean square/)) - 1) < 0.05);
  await pin();
  await answer(`Signal: ${share}`);

  await question(2);
  const [, , state, , noise, , estimate] = numbersIn(await hears(tab, /^t = 160\. Sample/));
  const signal = await cell(tab, "signal left", /^t = 160$/, /signal|ᾱ/);
  const byHand = (state - Math.sqrt(1 - signal) * noise) / Math.sqrt(signal);
  assert.ok(Math.abs(byHand - estimate) < 0.02, `${byHand} by hand, and ${estimate} was heard`);
  assert.ok(await tab.page.getByRole("region", { name: "This step" }).locator("math mfrac").count(), "the step is in MathML");
  await pin();
  await find(tab, "slider", "Scrubber").press("Home");
  await hears(tab, /^t = 1000\. Sample/);
  await pin(2);
  await answer(byHand.toFixed(2));

  await question(3);
  await tab.until((state) => state.bound && !state.busy);
  await tab.page.getByRole("main").getByText(/prior/i).first().waitFor({ state: "attached" });
  await pin();
  await answer("The prior");

  await question(4);
  await press(tab, "Just show me");
  await tab.until((state) => state.opened);
  await pin();
  await answer("One place");

  await write(tab, "Your name", "Ada");
  const [download] = await Promise.all([tab.page.waitForEvent("download"), press(tab, "Save the hand-in")]);
  await hears(tab, /^Saving hand-in-ada/);
  const handIn = readFileSync(await download.path(), "utf8");
  assert.deepEqual(answers.filter((text) => !handIn.includes(text)), []);
  assert.equal(handIn.match(/<img /g).length, 5);
}, { viewport: LAPTOP });

pageTest("Tab goes through every control and out of the page, and menus, fields and dialogs take keys", smallModel("moons"), async (tab) => {
  await tab.idle();
  await tab.mirrored();
  const visited = [];
  await tab.page.evaluate(() => document.body.append(Object.assign(document.createElement("button"), { id: "beyond", textContent: "beyond" })));
  while (visited.at(-1) !== "beyond" && visited.length < 100) {
    await tab.page.keyboard.press("Tab");
    visited.push(await focusedName(tab));
  }
  await tab.page.evaluate(() => document.getElementById("beyond").remove());
  assert.deepEqual([...visited.slice(0, 3), ...visited.slice(-2)], ["plain", "Skip to the chain", "Explore", "Check this device", "beyond"]);

  await press(tab, "Skip to the chain");
  await tab.poll(async () => (await focusedName(tab)) === "Forward");

  await press(tab, "View");
  await tab.poll(async () => (await focusedName(tab)) === "Dark theme");
  await checkWithAxe(tab.page);
  await keys(tab, "Escape");
  await tab.poll(async () => (await focusedName(tab)) === "View");

  await press(tab, "Sampler settings");
  await find(tab, "spinbutton", "Steps").focus();
  await keys(tab, "7", "Enter");
  await tab.until((state) => state.experiment.sampler.steps === 7);
  await press(tab, "Sampler", "combobox");
  await tab.page.getByRole("option", { selected: true }).waitFor();
  await checkWithAxe(tab.page);
  await press(tab, "DDIM", "option");
  await tab.until((state) => state.experiment.sampler.kind === "ddim");
  await tab.poll(async () => (await focusedName(tab)) === "Sampler");

  await press(tab, "Draw…");
  await find(tab, "application", "Canvas").focus();
  await keys(tab, "Space", "Shift+ArrowRight", "ArrowUp", "Space");
  await hears(tab, "Column 19 of 28, row 14 of 28, pen up.");
  assert.match(await find(tab, "application", "Canvas").getAttribute("aria-description"), /your drawing: \d+ points/);
  await checkWithAxe(tab.page);
  assert.equal(await tab.page.evaluate(() => document.querySelector('[role="banner"]').inert), true, "the page behind a dialog");
  await keys(tab, "Escape");
  await tab.poll(async () => (await focusedName(tab)) === "Draw…");

  await press(tab, "Open");
  const [chooser] = await Promise.all([tab.page.waitForEvent("filechooser"), press(tab, "Files…")]);
  await chooser.setFiles({ name: "empty.csv", mimeType: "text/csv", buffer: Buffer.from("a,b\n") });
  const { import: refused } = await tab.until((state) => state.import?.failure);
  await hears(tab, refused.failure);
  await tab.page.getByRole("dialog").getByText(refused.failure).waitFor({ state: "attached" });
});

pageTest("at 200% and with reduced motion nothing plays by itself, and playback is silent and seldom mirrored", "", async (tab) => {
  const { t } = await tab.idle();
  await tab.drawn(5);
  assert.equal((await tab.state()).t, t);
  await find(tab, "slider", "Scrubber").press("Home");
  await hears(tab, /^t = 1000\./);
  const box = await find(tab, "slider", "Scrubber").boundingBox();
  assert.ok(box.y > 0 && box.y + box.height < LAPTOP.height / 2 && box.x + box.width < LAPTOP.width / 2, "the focus is scrolled into view");

  await tab.page.evaluate(() => {
    const { update } = window.backstepMirror;
    const heard = () => document.querySelector('[role="log"]').textContent + document.activeElement.ariaValueText;
    window.updates = [];
    window.backstepMirror.update = (outline) => {
      update(outline);
      const { t } = window.backstep.status();
      if (t > 100 && t < 900) window.updates.push({ at: performance.now(), heard: heard() });
    };
  });
  await tab.page.keyboard.press("Space");
  await tab.until((state) => state.t === 0);
  await tab.poll(async () => /t = 0\.[^=]*$/.test(await tab.page.getByRole("log").textContent()));
  const updates = await tab.page.evaluate(() => window.updates);
  assert.equal(new Set(updates.map(({ heard }) => heard)).size, 1);
  assert.ok(updates.length <= 3 + (updates.at(-1).at - updates[0].at) / 250, `${updates.length} updates`);

  await tab.page.goto(`${SITE_URL}lessons.html`);
  await checkWithAxe(tab.page);
}, { viewport: { width: LAPTOP.width / 2, height: LAPTOP.height / 2 } });

pageTest("the screen draws a field's selection where the keyboard has it, and Enter adds no line to a formula", "?view=break-it", async (tab) => {
  await tab.idle();
  const field = tab.page.locator("#mirror").getByRole("textbox", { name: "Update" });
  const text = await field.inputValue();
  // The caret blinks, so each selection has two looks.
  const looks = async (...pressed) => {
    await keys(tab, ...pressed);
    const clip = await field.boundingBox();
    const seen = new Set();
    for (const end = Date.now() + 1200; Date.now() < end; ) seen.add((await tab.page.screenshot({ clip })).toString("base64"));
    return seen;
  };
  await field.focus();
  const atEnd = await looks("End");
  const selected = await looks("Shift+ArrowLeft", "Shift+ArrowLeft");
  assert.ok(Array.from(selected).every((look) => !atEnd.has(look)));
  await keys(tab, "End", "Enter");
  assert.equal(await field.inputValue(), text);
});

pageTest("a frame leaves the keyboard with its host as it loads, and Tab goes in and out again", null, async (tab, context) => {
  const frame = `<iframe src="${SITE_URL}?embed=transport${smallModel("moons")}" width="500" height="240"></iframe>`;
  const host = await listen((_, response) => {
    response.writeHead(200, { "content-type": "text/html" }).end(`<link rel="icon" href="data:,"><input id="before" autofocus>${frame}<input id="after">`);
  });
  context.after(host.close);
  await tab.page.goto(host.url);
  const inner = Tab.inFrame(tab.page, tab.page.frames()[1]);
  await inner.idle();
  await inner.mirrored();
  await tab.page.keyboard.type("still here");
  assert.equal(await tab.page.inputValue("#before"), "still here");
  assert.equal(await inner.frame.getByRole("log").getAttribute("aria-live"), "off");

  // After a click, it is the canvas that has the keys.
  await inner.frame.locator("canvas").click({ position: { x: 2, y: 2 } });
  for (let presses = 0; (await focusedName(tab)) !== "after"; presses++) {
    assert.ok(presses < 20, "Tab leaves the frame");
    await tab.page.keyboard.press("Tab");
  }
}, { viewport: { width: 800, height: 300 } });
