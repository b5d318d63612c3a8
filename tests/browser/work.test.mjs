// Bringing data in, keeping work, and taking it out.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { inBrowser, surviveLostContext } from "./fixture.mjs";
import { Tab } from "./harness.mjs";

const { pageTest, url } = await inBrowser("none");

function drop(tab, name, text) {
  return tab.page.evaluate(([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.querySelector("canvas").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, [name, text]);
}

async function save(tab, item, menu = "Save") {
  await tab.click(menu);
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.click(item)]);
  return { name: download.suggestedFilename(), buffer: await readFile(await download.path()) };
}

async function trainAWhile(tab) {
  const { step } = await tab.state();
  await tab.send("train");
  await tab.until((state) => state.step > step + 20);
  await tab.send("pause");
  return tab.idle();
}

async function secondTab(tab, address) {
  const other = new Tab(await tab.page.context().newPage());
  await other.page.goto(address);
  return other;
}

pageTest("a drawing trains at once, travels in a link, and comes back after a reload", "", async (tab) => {
  await tab.idle();
  await tab.click("Draw…");
  for (const [tool, down] of [["Colour 1", 0.2], ["Colour 2", 0.5], ["Colour 3", 0.8], ["Eraser", 0.8]]) {
    await tab.click(tool);
    const [from, to] = [await tab.place("Canvas", 0.1, down), await tab.place("Canvas", 0.9, down)];
    await tab.page.mouse.move(...from);
    await tab.page.mouse.down();
    await tab.drawn();
    await tab.page.mouse.move(...to);
    await tab.drawn();
    await tab.page.mouse.up();
  }
  await tab.click("Train on it");
  await tab.until((state) => state.data === "drawing" && state.step > 20);
  await tab.send("pause");
  const { items, step, loss } = await tab.idle();
  assert.deepEqual(items.classes, ["1", "2"]);

  await tab.click("Share");
  await tab.click("Copy link");
  const linked = await secondTab(tab, await tab.page.evaluate(() => navigator.clipboard.readText()));
  const opened = await linked.idle();
  assert.deepEqual([opened.items, opened.step, opened.saved], [items, 0, []], "an open tab's run is not offered");
  const other = await trainAWhile(linked);
  await linked.page.waitForTimeout(500);
  await linked.page.close();

  await tab.page.reload();
  assert.deepEqual((await tab.idle()).saved, [["drawing", other.step], ["drawing", step]], "neither tab overwrote the other");
  await tab.click("Delete");
  await tab.click("Restore");
  const restored = await tab.until((state) => state.step > 0 && !state.busy);
  assert.deepEqual([restored.items, restored.step, restored.loss], [items, step, loss]);
  const further = await trainAWhile(tab);
  await tab.page.waitForTimeout(500);
  await tab.page.reload();
  assert.deepEqual((await tab.idle()).saved, [["drawing", further.step]]);
}, { permissions: ["clipboard-read", "clipboard-write"] });

pageTest("a dropped file is previewed, trained on, saved and opened again", "?data=moons", async (tab) => {
  await tab.idle();
  const rows = Array.from({ length: 50 }, (_, row) => `${row},5;${(row * 7) % 11},25;${1000 + ((row * 3) % 50)},5`);
  await drop(tab, "mine.csv", `a;b;c\r\n${rows.join("\r\n")}\r\n1,5;2,5;\r\n`);
  assert.match((await tab.until((state) => state.import)).import.failure, /unclear which columns/);
  await tab.click("y column");
  await tab.click("c");
  const previewed = await tab.until((state) => state.import?.failure === null);
  assert.deepEqual([previewed.data, previewed.import.skipped], ["moons", 1]);
  await tab.click("Use it");
  assert.deepEqual((await tab.until((state) => state.data === "mine.csv" && !state.busy)).items.scaling.mean, [25, 1025]);
  const { step } = await trainAWhile(tab);
  const checkpoint = await save(tab, "Checkpoint");
  assert.equal(checkpoint.name, `mine-${step}.safetensors`);
  assert.match((await save(tab, "Plot as SVG", "Save loss")).buffer.toString(), /<svg.*<polyline/s);

  await tab.page.goto(`${url}?data=rings`);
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

pageTest("a dead worker is replaced, and training goes on from its snapshot", "?data=moons", async (tab) => {
  await tab.send("train");
  const { kept } = await tab.until((state) => state.kept > 0);
  await tab.page.workers()[0].evaluate(() => setTimeout(() => self.close()));
  const restarted = await tab.until((state) => /worker.*has stopped/.test(state.notices) && state.ready && state.step > 0);
  assert.ok(restarted.step >= kept);
  await tab.until((state) => state.step > restarted.step);
});

pageTest("a lost WebGL drawing context is replaced", "?data=moons", (tab) =>
  surviveLostContext(tab, () => document.querySelector("canvas").getContext("webgl2").getExtension("WEBGL_lose_context").loseContext()));

pageTest("with storage full, the page says so and goes on", "?data=moons", async (tab) => {
  await tab.page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("", "QuotaExceededError");
    };
  });
  await trainAWhile(tab);
  await tab.until((state) => /storage is full/.test(state.notices));
  await trainAWhile(tab);
});
