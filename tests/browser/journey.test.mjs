// One whole visit by mouse and keyboard: from a dropped file to samples, through a checkpoint.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { drop, inBrowser, SITE_URL, smallModel } from "./setup.mjs";

const pageTest = inBrowser("none");

async function save(tab, item, menu = "Save") {
  await tab.click(menu);
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.click(item)]);
  return { name: download.suggestedFilename(), buffer: await readFile(await download.path()) };
}

async function trainByClicks(tab) {
  await tab.click("Train one step");
  const first = await tab.until((state) => state.step === 1 && !state.busy);
  await tab.click("Train");
  await tab.until((state) => state.step >= 200);
  await tab.click("Pause");
  const trained = await tab.idle();
  assert.ok(trained.loss < 0.8 * first.loss, `the loss went from ${first.loss} to ${trained.loss}`);
  assert.deepEqual([trained.backend, trained.notices], ["cpu", []]);
  return trained.step;
}

async function stepBothWays(tab) {
  await tab.send("sample", "next");
  await tab.until((state) => state.t === 980 && !state.busy);
  const earlier = await tab.pixels("Pane 1");
  await tab.page.keyboard.press("ArrowRight");
  await tab.until((state) => state.t === 960);
  assert.ok(!earlier.equals(await tab.pixels("Pane 1")), "the next frame differs");
  await tab.click("Previous");
  assert.equal((await tab.state()).t, 980);
  assert.ok(earlier.equals(await tab.pixels("Pane 1")), "going back shows exactly the earlier frame");
}

pageTest("a dropped file is previewed, trained on, stepped through, saved and opened again", smallModel("moons"), async (tab) => {
  await tab.idle();
  const rows = Array.from({ length: 50 }, (_, row) => `${row},5;${1000 + row},5`);
  await drop(tab, "mine.csv", `a;b\r\n${rows.join("\r\n")}\r\n1,5;\r\n`);
  const previewed = await tab.until((state) => state.import);
  assert.deepEqual([previewed.data, previewed.import], ["moons", { failure: null, skipped: 1 }]);
  await tab.click("Use it");
  assert.deepEqual((await tab.until((state) => state.data === "mine.csv" && !state.busy)).items.scaling.mean, [25, 1025]);
  const step = await trainByClicks(tab);
  await stepBothWays(tab);
  const checkpoint = await save(tab, "Checkpoint");
  assert.equal(checkpoint.name, `mine-${step}.safetensors`);
  assert.match((await save(tab, "Plot as SVG", "Save loss")).buffer.toString(), /<svg.*<polyline/s);

  await tab.page.goto(`${SITE_URL}?again${smallModel("rings")}`);
  await tab.idle();
  await tab.click("Open");
  const [chooser] = await Promise.all([tab.page.waitForEvent("filechooser"), tab.click("Files…")]);
  await chooser.setFiles({ ...checkpoint, mimeType: "application/octet-stream" });
  await tab.until((state) => state.import);
  await tab.click("Use it");
  await tab.until((state) => state.step === step && !state.busy);
  const samples = (await save(tab, "Samples as CSV")).buffer.toString().trim().split("\n").slice(1);
  const heights = samples.map((line) => Number(line.split(",")[1])).sort((a, b) => a - b);
  assert.ok(Math.abs(heights[heights.length / 2] - 1025) < 15, "samples are in the file's own units");
  assert.equal((await save(tab, "Chain as GIF")).buffer.subarray(0, 6).toString(), "GIF89a");
});
