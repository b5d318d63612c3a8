// Firefox and WebKitGTK, as Debian builds them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { openFirefox } from "./firefox.mjs";
import { Tab } from "./harness.mjs";
import { ON_LINUX } from "./programs.mjs";
import { autosavedLosses, checkTraining, SITE_URL, smallModel, TINY } from "./setup.mjs";
import { openWebKit } from "./webkit.mjs";

const WEBGPU = { "dom.webgpu.enabled": true, "dom.webgpu.workers.enabled": true, "gfx.webgpu.ignore-blocklist": true };

async function visit(page, query, body) {
  try {
    const tab = new Tab(page);
    await page.goto(SITE_URL + query);
    await body(tab);
    assert.deepEqual(tab.errors, []);
  } finally {
    await page.close();
  }
}

async function sampleAndStep(tab) {
  await tab.send("sample", "next");
  const { frames, failure } = await tab.until((state) => state.t === 750 && !state.busy);
  assert.deepEqual({ frames, failure }, { frames: 5, failure: null });
}

/** Trains on the CPU, samples, and has the run back after a reload. */
async function journey(tab) {
  await checkTraining(tab, "cpu", 30);
  await sampleAndStep(tab);
  const { step } = await tab.state();
  await tab.click("Train one step");
  const { loss } = await tab.until((state) => state.step === step + 1 && !state.busy);
  await autosavedLosses(tab, step + 1);
  await tab.page.goto(`${SITE_URL}?data=rings`);
  await tab.idle();
  await tab.click("Restore");
  const restored = await tab.until((state) => state.step > 0 && !state.busy);
  assert.deepEqual([restored.data, restored.step, restored.loss], ["labelled-pinwheel", step + 1, loss]);
}

test("Firefox without WebGPU trains, samples and restores a run", ON_LINUX, async (context) => {
  const page = await openFirefox(context, { "dom.webgpu.enabled": false }, { width: 1280, height: 720 });
  await visit(page, smallModel("labelled-pinwheel"), journey);
});

test("Firefox with WebGPU trains and samples in WGSL", ON_LINUX, async (context) => {
  await visit(await openFirefox(context, WEBGPU, TINY.viewport), `?embed=none&backend=gpu${smallModel("labelled-pinwheel")}`, async (tab) => {
    await checkTraining(tab, "gpu", 30);
    await sampleAndStep(tab);
  });
});

test("WebKitGTK trains, samples and restores a run", ON_LINUX, async (context) => {
  await visit(await openWebKit(context), smallModel("labelled-pinwheel"), journey);
});
