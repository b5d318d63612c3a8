// WGSL in Chromium, and devices that are lost.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { ADAPTER } from "./harness.mjs";
import { beforeEachWorker, checkTraining, inBrowser, makeSnapshotDue, SITE_URL, smallModel, TINY } from "./setup.mjs";

const pageTest = inBrowser(ADAPTER);
// The tile set that SwiftShader compiles soonest.
const GPU = "?embed=none&backend=gpu&tiles=small-register";

// Chromium checks barrier uniformity, which the native compiler does not. That takes no pipeline, so it is quick.
pageTest("every variant of every kernel compiles", "lessons.html", async (tab, context) => {
  assert.ok(process.env.BACKSTEP_WGSL, "run this through scripts/test, which has the Rust tests write out the WGSL");
  const kernels = readFileSync(process.env.BACKSTEP_WGSL, "utf8");
  const racy = `@compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) { if i == 0u { workgroupBarrier(); } }`;
  const compile = (json) =>
    tab.page.evaluate(async (json) => {
      const device = await (await navigator.gpu.requestAdapter()).requestDevice();
      const messages = async ({ file, code }) => {
        const info = await device.createShaderModule({ code }).getCompilationInfo();
        return info.messages.map(({ lineNum, message }) => `${file}: ${message} in "${code.split("\n")[lineNum - 1]}"`);
      };
      return Promise.all(JSON.parse(json).map(messages));
    }, json);
  const results = await compile(kernels);
  context.diagnostic(`${results.length} variants`);
  assert.notEqual(results.length, 0);
  assert.deepEqual(results.flat(), []);
  assert.match(String(await compile(JSON.stringify([{ file: "racy", code: racy }]))), /uniform control flow/);
}, TINY);

pageTest("points pass the check against the CPU, train and sample in WGSL", GPU + smallModel("labelled-pinwheel"), async (tab) => {
  await checkTraining(tab, "gpu", 30);
  await tab.send("sample", "next");
  const { executor, frames, failure } = await tab.until((state) => state.t === 750 && !state.busy);
  assert.match(executor, /small-register/);
  assert.deepEqual({ frames, failure }, { frames: 5, failure: null });
}, TINY);

/** Runs in the worker: destroys its device just before the next call of a WebGPU method. */
function destroyDeviceBefore({ type, method }) {
  let device;
  const create = self.GPUDevice.prototype.createCommandEncoder;
  self.GPUDevice.prototype.createCommandEncoder = function (descriptor) {
    device = this;
    return create.call(this, descriptor);
  };
  const original = self[type].prototype[method];
  self[type].prototype[method] = function (...args) {
    device?.destroy();
    return original.apply(this, args);
  };
}

const SENDING = { type: "GPUQueue", method: "submit" };
// An answer that has arrived but is not yet read goes with its device.
const READING = { type: "GPUBuffer", method: "getMappedRange" };

pageTest("a destroyed device is replaced, and after two the CPU takes over", GPU + smallModel("moons"), async (tab) => {
  await tab.send("train");
  await tab.until((state) => state.step > 0);
  await makeSnapshotDue(tab);
  await tab.until((state) => state.kept > 0);
  for (const [moment, backend, notice] of [[READING, "gpu", /goes on from its snapshot/], [SENDING, "cpu", /the CPU has taken over/]]) {
    await tab.page.workers().at(-1).evaluate(destroyDeviceBefore, moment);
    const lost = await tab.until((state) => notice.test(state.notices) && state.backend === backend && state.ready && state.step > 0);
    await tab.until((state) => state.step > lost.step && state.training);
  }
}, TINY);

pageTest("a device that is always lost at the start gives way to the CPU", null, async (tab) => {
  await beforeEachWorker(tab, destroyDeviceBefore, SENDING);
  await tab.page.goto(`${SITE_URL}?embed=none${smallModel("moons", { seed: 7 })}`);
  await tab.send("train");
  const { backend, data, experiment, notices } = await tab.until((state) => state.step > 0);
  assert.deepEqual([backend, data, experiment.seed], ["cpu", "moons", 7]);
  assert.match(String(notices), /the CPU has taken over/);
}, TINY);
