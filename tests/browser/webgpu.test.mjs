import assert from "node:assert/strict";
import { inBrowser, surviveLostContext, trainAndStep, walkEverything } from "./fixture.mjs";
import { ADAPTER } from "./harness.mjs";

const { pageTest } = await inBrowser(ADAPTER);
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

pageTest("a destroyed device is replaced, and after two the CPU takes over", `?data=moons&${GPU}`, async (tab) => {
  await tab.idle();
  await tab.send("train");
  for (const [backend, news] of [["gpu", /goes on from its snapshot/], ["cpu", /the CPU has taken over/]]) {
    const { step } = await tab.state();
    await tab.until((state) => state.step > step && state.kept > 0);
    await tab.page.workers().at(-1).evaluate(() => {
      const { prototype } = self.GPUDevice;
      const create = prototype.createCommandEncoder;
      prototype.createCommandEncoder = function (descriptor) {
        this.destroy();
        return create.call(this, descriptor);
      };
    });
    const lost = await tab.until((state) => news.test(state.notices) && state.backend === backend && state.ready && state.step > 0);
    await tab.until((state) => state.step > lost.step && state.training);
  }
});

pageTest("a lost WebGPU drawing context is replaced", "?data=moons&backend=cpu", (tab) =>
  surviveLostContext(tab, () => document.querySelector("canvas").getContext("webgpu").getConfiguration().device.destroy()));
