// What a user of the page feels while it trains: rate, frames, pausing and memory. Memory needs Linux.
import { readFileSync } from "node:fs";
import { ADAPTER, launch, serveSite, Tab } from "../tests/browser/harness.mjs";

const WINDOW_MS = 20_000;
const site = await serveSite();

/** @param {number} bytes */
const megabytes = (bytes) => (bytes / 1e6).toFixed(0);

/**
 * Runs before the worker's own script: counts the device's bytes, and delays its answers.
 * @param {number} delay
 */
function instrument(delay) {
  const scope = /** @type {any} */ (self);
  if (!scope.GPUDevice) return;
  const device = scope.GPUDevice.prototype;
  const buffer = scope.GPUBuffer.prototype;
  const create = device.createBuffer;
  const destroy = buffer.destroy;
  const map = buffer.mapAsync;
  scope.deviceBytes = 0;
  scope.peakBytes = 0;
  device.createBuffer = function (/** @type {{size: number}} */ descriptor) {
    scope.deviceBytes += descriptor.size;
    scope.peakBytes = Math.max(scope.peakBytes, scope.deviceBytes);
    return create.call(this, descriptor);
  };
  buffer.destroy = function () {
    scope.deviceBytes -= this.size;
    destroy.call(this);
  };
  buffer.mapAsync = async function (/** @type {unknown[]} */ ...parameters) {
    await map.apply(this, parameters);
    if (delay) await new Promise((resume) => setTimeout(resume, delay));
  };
}

/**
 * @param {string} query
 * @param {number} delay
 * @param {(tab: Tab, memory: () => Promise<string>) => Promise<string>} measure
 */
async function report(query, delay, measure) {
  const browser = await launch(query.includes("gpu") ? ADAPTER : "none");
  const tab = await Tab.open(browser, "about:blank", { serviceWorkers: "block" });
  await tab.page.context().route("**/worker.js*", async (route) => {
    await route.fulfill({ contentType: "text/javascript", body: `(${instrument})(${delay});${await (await route.fetch()).text()}` });
  });
  await tab.page.goto(site.url + query);
  await tab.idle();
  const memory = async () => {
    const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
    const resident = (/** @type {{id: number}} */ { id }) => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))?.[1]);
    const tabBytes = 1024 * Math.max(...processInfo.filter(({ type }) => type === "renderer").map(resident));
    const worker = tab.page.workers()[0];
    const deviceBytes = await worker.evaluate("self.deviceBytes ?? 0");
    const peakBytes = await worker.evaluate("self.peakBytes ?? 0");
    return `tab ${megabytes(tabBytes)} MB, device ${megabytes(deviceBytes)} MB (peak ${megabytes(peakBytes)})`;
  };
  console.log(`${query}${delay ? `, answers ${delay} ms late` : ""}: ${await measure(tab, memory)}`);
  await browser.close();
}

/** @type {Parameters<typeof report>[2]} */
async function training(tab, memory) {
  await tab.send("train");
  await tab.reached(1);
  const rate = await tab.rate((await tab.state()).step + 1, WINDOW_MS);
  const used = await memory();
  const asked = Date.now();
  for (let frames = 0; frames < 5; frames++) await tab.drawn();
  const frame = (Date.now() - asked) / 10;

  const paused = Date.now();
  await tab.send("pause");
  await tab.until((state) => !state.training);
  const answered = Date.now() - paused;
  await tab.idle();
  return `${rate.toFixed(1)} samples/s; a frame in ${frame.toFixed(0)} ms; pause shown in ${answered} ms and idle in ${Date.now() - paused} ms; ${used}`;
}

await report("?data=mnist&backend=gpu", 0, training);
await report("?data=mnist&backend=gpu", 100, training);
await report("?data=mnist&backend=cpu", 0, training);
await report("?data=mnist&backend=cpu", 0, async (tab) => {
  const pressed = await tab.reached(0);
  await tab.send("train");
  const seconds = ((await tab.reached(100)).at - pressed.at) / 1000;
  await tab.reached(250);
  return `step 100 after ${seconds.toFixed(1)} s; previews at ${(await tab.state()).previews}`;
});
await report("?data=spiral&backend=gpu", 0, async (tab, memory) => {
  const lines = [await training(tab, memory)];
  for (let resets = 1; resets <= 100; resets++) {
    await tab.send("reset", "train");
    await tab.until((state) => state.ready && state.training);
    await tab.send("pause");
    if (resets % 50 === 0 || resets === 1) lines.push(`after ${resets} resets: ${await tab.idle().then(memory)}`);
  }
  return lines.join("\n  ");
});
await report("?data=spiral&backend=cpu", 0, async (tab, memory) => {
  await tab.send("train");
  const lines = [];
  for (const step of [1000, 5000, 10_000]) lines.push(`step ${step}: ${await tab.until((state) => state.step >= step).then(memory)}`);
  return lines.join("; ");
});
site.close();
