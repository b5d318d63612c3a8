import assert from "node:assert/strict";
import { inBrowser, surviveLostContext, trainAndStep, walkEverything } from "./fixture.mjs";
import { ADAPTER } from "./harness.mjs";

const { pageTest, url } = await inBrowser(ADAPTER);
const OTHER_TILES = ["small-register", "small-workgroup", "large-workgroup"];

pageTest("points train in WGSL, and their chain steps both ways", "?data=spiral&backend=gpu", (tab) => trainAndStep(tab, "gpu", 200));
pageTest("MNIST trains in WGSL, and its chain steps both ways", "?data=mnist&backend=gpu&tiles=large-register", (tab) => trainAndStep(tab, "gpu", 20));

// Chromium checks barrier uniformity, which the native compiler does not. The test above covers the pair left out.
for (const [data, sets] of [["labelled-pinwheel", ["large-register", ...OTHER_TILES]], ["mnist", OTHER_TILES]]) {
  for (const tiles of sets) {
    pageTest(`on ${data}, ${tiles} tiles compile and pass the check against the CPU`, `?data=${data}&backend=gpu&tiles=${tiles}&embed=none`, async (tab) => {
      // A run checks its device before it takes any command, and this one cuts its first preview short.
      await tab.send("pause");
      const { executor, notices } = await tab.idle();
      assert.deepEqual([executor.includes(tiles), notices], [true, []]);
    }, { viewport: { width: 320, height: 240 } });
  }
}

// From here on, the tile set that compiles soonest.
const GPU = "backend=gpu&tiles=small-register";

pageTest("the exact denoiser and inpainting compile, for points and images", `?data=labelled-pinwheel&${GPU}`, async (tab) => {
  await tab.idle();
  await tab.click("Sampler settings");
  await tab.enter("Steps", "2");
  await tab.click("Denoiser");
  await tab.click("exact");
  for (const data of ["labelled-pinwheel", "fashion"]) {
    await tab.click(data);
    await tab.idle();
    if (data === "fashion") {
      await tab.enter("Steps", "2");
      await tab.click("Denoiser");
      await tab.click("exact");
    }
    await tab.click("Intervene");
    await tab.click("Noise or inpaint…");
    await tab.click("Canvas");
    await tab.click("Inpaint");
    const { frames, failure, intervention } = await tab.idle();
    assert.deepEqual({ frames, failure, intervention }, { frames: 3, failure: null, intervention: "Inpainting" });
  }
});

pageTest("every lesson and tab opens with WebGPU", `?${GPU}`, walkEverything);

/** Runs in the worker: destroys its device just before the next call of a WebGPU method. */
function destroyDeviceBefore([type, method]) {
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

const SENDING = ["GPUQueue", "submit"];
// An answer that has arrived but is not yet read goes with its device.
const READING = ["GPUBuffer", "getMappedRange"];

pageTest("a destroyed device is replaced, and after two the CPU takes over", `?data=moons&${GPU}`, async (tab) => {
  await tab.idle();
  await tab.send("train");
  for (const [moment, backend, news] of [[READING, "gpu", /goes on from its snapshot/], [SENDING, "cpu", /the CPU has taken over/]]) {
    const { step } = await tab.state();
    await tab.until((state) => state.step > step && state.kept > 0);
    await tab.page.workers().at(-1).evaluate(destroyDeviceBefore, moment);
    const lost = await tab.until((state) => news.test(state.notices) && state.backend === backend && state.ready && state.step > 0);
    await tab.until((state) => state.step > lost.step && state.training);
  }
});

pageTest("a device that is always lost at the start gives way to the CPU", "lessons.html", async (tab) => {
  await tab.page.context().route("**/worker.js*", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `(${destroyDeviceBefore})(${JSON.stringify(SENDING)});${await response.text()}` });
  });
  await tab.page.goto(`${url}?data=moons&seed=7`);
  await tab.send("train");
  const { backend, data, experiment, notices } = await tab.until((state) => state.step > 0);
  assert.deepEqual([backend, data, experiment.seed], ["cpu", "moons", 7]);
  assert.match(String(notices), /the CPU has taken over/);
}, { serviceWorkers: "block" });

pageTest("a lost WebGPU drawing context is replaced", "?data=moons&backend=cpu", (tab) =>
  surviveLostContext(tab, () => document.querySelector("canvas").getContext("webgpu").getConfiguration().device.destroy()));
