// Loading the site, and `window.backstep`. This browser has no WebGPU: it draws with WebGL2 and computes on the CPU.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { ROOT, serveSite } from "./harness.mjs";
import { inBrowser, SITE_URL, smallModel, TINY, trainFor } from "./setup.mjs";

const pageTest = inBrowser("none");
const BUDGET_BYTES = 4_000_000;
const REST_MS = 2000;

pageTest("a chain plays with no click, within the size budget, and then the page rests", null, async (tab, context) => {
  // The service worker is blocked here. It fetches its copies only later.
  const fetched = new Set();
  tab.page.context().on("request", (request) => fetched.add(request.url()));
  await tab.page.goto(SITE_URL);
  await tab.until((state) => state.intro && state.t > 0 && state.t < 1000);
  assert.equal((await tab.until((state) => state.t === 0 && !state.busy)).step, 15_000);
  let bytes = 0;
  for (const address of fetched) {
    assert.ok(address.startsWith(SITE_URL), `${address} is on another host`);
    bytes += gzipSync(await (await fetch(address)).arrayBuffer()).length;
  }
  context.diagnostic(`${bytes} bytes, gzipped`);
  for (const ending of [".wasm", "worker.js", "spiral-epsilon.safetensors"]) {
    assert.ok([...fetched].some((address) => address.endsWith(ending)), `${ending} was not counted`);
  }
  assert.ok(bytes <= BUDGET_BYTES, `${bytes} bytes`);

  await tab.poll(async function restsWithoutDrawing() {
    const { frame } = await tab.state();
    await tab.page.waitForTimeout(REST_MS);
    return (await tab.state()).frame === frame;
  });
  const session = await tab.page.context().newCDPSession(tab.page);
  await session.send("Emulation.setCPUThrottlingRate", { rate: 4 });
  await tab.click("Train your own");
  const own = await tab.until((state) => !state.intro && state.step > 0);
  assert.ok(own.step < 5000, "the run starts from random weights");
  const { previews } = await tab.until((state) => state.step > 1000);
  assert.deepEqual(previews.slice(0, 12), [0, 5, 10, 15, 25, 40, 60, 100, 150, 250, 400, 600]);
}, { reducedMotion: "no-preference" });

pageTest("after one visit it works offline, and so do the plain lessons", null, async (tab) => {
  const site = await serveSite();
  try {
    await tab.page.goto(`${site.url}?embed=none${smallModel("moons")}`);
    await tab.page.waitForFunction(() => navigator.serviceWorker.controller);
  } finally {
    site.close();
  }
  // This lesson shows a pretrained model, which the first visit did not open.
  await tab.page.goto(`${site.url}?lesson=3`);
  const { step } = await tab.until((state) => state.opened && !state.busy);
  await tab.send("train");
  assert.deepEqual((await tab.until((state) => state.step > step)).errors, []);
  await tab.page.goto(`${site.url}lessons.html`);
  assert.equal(await tab.page.locator("h2").count(), 19);
}, { ...TINY, serviceWorkers: "allow" });

pageTest("window.backstep has its released fields and commands, which queue before the page is ready", null, async (tab) => {
  const released = JSON.parse(readFileSync(`${ROOT}tests/fixtures/released/page.json`, "utf8"));
  const missingFields = async (expected) => {
    const status = await tab.page.evaluate(() => window.backstep.status());
    return expected.filter((field) => !(field in status));
  };
  let sendModule;
  const queued = new Promise((resolve) => (sendModule = resolve));
  await tab.page.route("**/*.wasm", (route) => queued.then(() => route.continue()));
  await tab.page.goto(`${SITE_URL}?seed=5&embed=none`, { waitUntil: "domcontentloaded" });
  assert.equal((await tab.state()).ready, false);
  assert.deepEqual(await missingFields(released.fieldsWhileLoading), []);
  await tab.send("train", "pause", "reset", "sample", "next", "next", "previous");
  sendModule();

  const { t, step, frames } = await tab.idle();
  // Points take quadratic spacing: the second of 51 frames is at 1000 × (49/50)².
  assert.deepEqual({ t, step, frames }, { t: 960, step: 0, frames: 51 });
  assert.deepEqual(await missingFields(released.fields), []);
  const fetched = await tab.page.workers()[0].evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  assert.deepEqual(fetched.filter((name) => name.includes("assets/")), [], "no data set is fetched until it is chosen");

  await assert.rejects(tab.send("fly"), /no command fly/);
  await tab.send(...released.commands);
  await tab.drawn();
  assert.equal((await tab.state()).error, null);
}, TINY);

pageTest("asking for a GPU that is not there says so", "?backend=gpu&embed=none", async (tab) => {
  assert.match((await tab.until((state) => state.error)).error, /no WebGPU adapter/);
}, TINY);

for (const [missing, query, message] of [
  ["**/*.wasm", "", /module.*did not load/],
  ["**/worker.js*", "", /worker.*has stopped/],
  ["**/images.idx.gz.bin", "&data=mnist", /could not download mnist/],
]) {
  pageTest(`without ${missing}, the page says what went wrong`, null, async (tab) => {
    await tab.page.context().route(missing, (route) => route.fulfill({ status: 404 }));
    await tab.page.goto(`${SITE_URL}?embed=none${query}`);
    assert.match((await tab.until((state) => state.error)).error, message);
  }, { ...TINY, expectedErrors: /404|WebAssembly/ });
}

pageTest("a lost drawing context is replaced, and the run goes on", smallModel("moons"), async (tab) => {
  const { step } = await trainFor(tab, 1);
  await tab.page.evaluate(() => document.querySelector("canvas").getContext("webgl2").getExtension("WEBGL_lose_context").loseContext());
  await tab.until((state) => state.notices.some((notice) => notice.includes("drawing context")));
  await tab.click("OK");
  await tab.until((state) => state.notices.length === 0 && state.step === step);
  await trainFor(tab, 1);
});
