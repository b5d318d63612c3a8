// Chromium, made to behave as browsers and GPUs that the tests cannot have.
import assert from "node:assert/strict";
import { ADAPTER } from "./harness.mjs";
import { beforeEachWorker, checkTraining, inBrowser, SITE_URL, smallModel, TINY, trainFor } from "./setup.mjs";

const pageTest = inBrowser(ADAPTER);
const GPU = `${SITE_URL}?embed=none&backend=gpu&tiles=small-register`;
const inWorker = (tab, work) => tab.page.workers().at(-1).evaluate(work);

/** As on older Android. It also keeps the device, and counts the pipelines made in each way. */
function offerOnlyCompatibility() {
  const { requestAdapter } = self.GPU.prototype;
  self.GPU.prototype.requestAdapter = async function (options) {
    return options?.featureLevel === "compatibility" ? requestAdapter.call(this, options) : null;
  };
  self.calls = { createComputePipeline: 0, createComputePipelineAsync: 0 };
  for (const name of Object.keys(self.calls)) {
    const create = self.GPUDevice.prototype[name];
    self.GPUDevice.prototype[name] = function (descriptor) {
      self.device = this;
      self.calls[name] += 1;
      return create.call(this, descriptor);
    };
  }
}

pageTest("a compatibility adapter trains, and its pipelines compile in the background", null, async (tab) => {
  await beforeEachWorker(tab, offerOnlyCompatibility);
  await tab.page.goto(GPU + smallModel("labelled-pinwheel"));
  await tab.page.locator("#compiling", { hasText: /^Compiling shaders: \d+ of \d+$/ }).waitFor({ state: "attached" });
  await checkTraining(tab, "gpu", 30);
  assert.equal(await inWorker(tab, () => self.device.limits.maxComputeInvocationsPerWorkgroup), 128);
  const calls = await inWorker(tab, () => self.calls);
  assert.equal(calls.createComputePipeline, 0);
  assert.ok(calls.createComputePipelineAsync > 10);
  assert.equal(await tab.page.locator("#compiling").textContent(), "");
}, TINY);

/** As in Safari 26, where this property does nothing. An internal error comes outside any scope. */
function raiseUncapturedError() {
  Object.defineProperty(self.GPUDevice.prototype, "onuncapturederror", { set() {}, configurable: true });
  const { createCommandEncoder } = self.GPUDevice.prototype;
  self.GPUDevice.prototype.createCommandEncoder = function (descriptor) {
    const error = new self.GPUInternalError("out of registers");
    queueMicrotask(() => this.dispatchEvent(new self.GPUUncapturedErrorEvent("uncapturederror", { error })));
    return createCommandEncoder.call(this, descriptor);
  };
}

pageTest("an uncaptured internal error is heard without `onuncapturederror`, and is no crash", null, async (tab) => {
  await beforeEachWorker(tab, raiseUncapturedError);
  await tab.page.goto(`${SITE_URL}?embed=none${smallModel("moons")}`);
  const { backend, notices } = await trainFor(tab, 1);
  assert.equal(backend, "cpu");
  assert.match(String(notices), /the GPU reported an error.*out of registers/);
}, TINY);

/** The first tile set's first pipeline for a convolution meets an internal error. */
function failOnePipeline() {
  const device = self.GPUDevice.prototype;
  const { createComputePipeline, createComputePipelineAsync, pushErrorScope, popErrorScope } = device;
  const scopes = [];
  let doomed;
  device.createComputePipelineAsync = function (descriptor) {
    if (descriptor.label === "conv_workgroup") doomed ??= descriptor;
    return descriptor === doomed ? Promise.reject(Error("too complex")) : createComputePipelineAsync.call(this, descriptor);
  };
  device.createComputePipeline = function (descriptor) {
    if (descriptor === doomed) {
      const error = new self.GPUInternalError("too complex");
      const scope = scopes.findLast(({ filter }) => filter === "internal");
      if (scope) scope.error = error;
      else queueMicrotask(() => this.dispatchEvent(new self.GPUUncapturedErrorEvent("uncapturederror", { error })));
    }
    return createComputePipeline.call(this, descriptor);
  };
  device.pushErrorScope = function (filter) {
    scopes.push({ filter });
    pushErrorScope.call(this, filter);
  };
  device.popErrorScope = async function () {
    const { error } = scopes.pop();
    return (await popErrorScope.call(this)) ?? error ?? null;
  };
}

pageTest("one shader's internal error costs its tile set, and not the device", null, async (tab) => {
  await beforeEachWorker(tab, failOnePipeline);
  await tab.page.goto(`${SITE_URL}?embed=none&backend=gpu&tiles=small-workgroup${smallModel("moons")}`);
  const { backend, executor, notices } = await trainFor(tab, 1);
  assert.equal(backend, "gpu");
  assert.doesNotMatch(executor, /small-workgroup/);
  assert.equal(notices.length, 1);
  assert.match(notices[0], /small-workgroup.*failed its check.*too complex/);
}, TINY);

function claimToBeHardware() {
  Object.defineProperty(self.GPUAdapterInfo.prototype, "isFallbackAdapter", { get: () => false });
}

pageTest("a hardware adapter's tile sets are timed on the first visit, and the next keeps their order", null, async (tab) => {
  await beforeEachWorker(tab, claimToBeHardware);
  const address = `${SITE_URL}?embed=none&backend=gpu${smallModel("moons")}`;
  await tab.page.goto(address);
  const { executor } = await tab.idle();
  const order = await tab.page.evaluate(async () => {
    const cache = await caches.open("backstep-timings");
    const timings = await (await cache.match("/timings")).json();
    await cache.put("/timings", Response.json({ ...timings, tile_sets: timings.tile_sets.toReversed() }));
    return timings.tile_sets;
  });
  assert.ok(order.length === 4 && executor.includes(order[0]), `${order}: ${executor}`);
  await tab.page.reload();
  assert.ok((await trainFor(tab, 1)).executor.includes(order[3]));
}, TINY);

/** As a driver that never ends its compiling. */
function neverCompile() {
  self.GPUDevice.prototype.createComputePipelineAsync = () => new Promise(() => {});
}

/** Runs in the page: each call of `passSecond` stands for a second on the watchdog's clock. */
function stopIntervals() {
  const callbacks = [];
  window.setInterval = (callback) => callbacks.push(callback) - 1;
  window.clearInterval = (index) => delete callbacks[index];
  window.passSecond = () => callbacks.forEach((callback) => callback());
}

pageTest("a GPU that makes no progress gives way to the CPU", null, async (tab) => {
  await beforeEachWorker(tab, neverCompile);
  await tab.page.addInitScript(stopIntervals);
  const pass = (seconds) => tab.page.evaluate((length) => Array.from({ length }, window.passSecond), seconds);
  await tab.page.goto(GPU + smallModel("moons"));
  await tab.send("train");
  await tab.page.locator("#compiling:not(:empty)").waitFor({ state: "attached" });
  await pass(25);
  await tab.drawn();
  assert.deepEqual((await tab.state()).notices, []);
  await tab.poll(async () => (await pass(100)) && (await tab.state()).notices.length > 0);
  const { backend, notices } = await tab.until((state) => state.step > 0);
  assert.equal(backend, "cpu");
  assert.match(String(notices), /made no progress for 30 s.*the CPU has taken over/);
  await pass(1000);
  await tab.drawn();
  assert.deepEqual((await tab.state()).notices, notices, "a lab that waits for no GPU is left alone");
}, TINY);

/** SwiftShader takes a minute to compile the U-Net, and no time for shaders that do nothing. Those fail every check. */
function emptyShaders() {
  const { createShaderModule } = self.GPUDevice.prototype;
  self.GPUDevice.prototype.createShaderModule = function () {
    return createShaderModule.call(this, { code: "@compute @workgroup_size(1) fn main() {}" });
  };
}

pageTest("a benchmark that is sent during the device's check does not stop the lab", null, async (tab) => {
  await beforeEachWorker(tab, emptyShaders);
  await tab.page.goto(`${SITE_URL}?data=mnist&backend=gpu&embed=none`);
  await tab.send("train", "bench");
  assert.match((await tab.until((state) => state.error)).error, /no tile set computes correctly/);
}, TINY);
