// One site and one browser of each kind for all tests, a fresh tab for each, and the steps that several tests share.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { deflateSync } from "node:zlib";
import { readDatabase } from "./database.mjs";
import { launch, serveSite, Tab, TEST_TIMEOUT_MS } from "./harness.mjs";

// Drawing in software takes most of the time, and this leaves a quarter of the pixels.
const SCALE = 0.5;

/** For a test that clicks nothing. Use it with `embed=none`. */
export const TINY = { viewport: { width: 240, height: 180 } };

const site = await serveSite();
export const SITE_URL = site.url;
const browsers = {};
after(async () => {
  await Promise.all(Object.values(browsers).map(async (browser) => (await browser).close()));
  site.close();
});

export function inBrowser(webgpu) {
  /** A test on the page at `query`. It fails on a console error, unless `options.expectedErrors` matches it. */
  function pageTest(name, query, body, { expectedErrors, skip, ...options } = {}) {
    test(name, { skip, timeout: TEST_TIMEOUT_MS }, async (context) => {
      const address = query === null ? "about:blank" : site.url + query;
      const usual = { deviceScaleFactor: SCALE, reducedMotion: "reduce", serviceWorkers: "block" };
      browsers[webgpu] ??= launch(webgpu, SCALE);
      const tab = await Tab.open(await browsers[webgpu], address, { ...usual, ...options });
      try {
        await body(tab, context);
        assert.deepEqual(tab.errors.filter((error) => !expectedErrors?.test(error)), []);
      } finally {
        await tab.page.context().close();
      }
    });
  }
  return pageTest;
}

/** The fragment of a link to a narrow network on a few items, which is quick to compile, train and draw. */
export function smallModel(data, { drawing = null, seed = 0 } = {}) {
  const images = ["mnist", "fashion"].includes(data);
  const experiment = {
    data,
    training_items: drawing ? null : 200,
    schedule: { kind: "cosine", timesteps: 1000, beta_range: "scaled" },
    width: images ? 8 : 16,
    objective: { output: "v", weighting: "v-error", learned_variance: false },
    optimiser: {
      kind: images ? "muon" : "adam",
      rate: 0.012,
      warm_up: 5,
      decay_after: 200,
      gradient_limit: 1,
      average_decay: 0.999,
      batch: images ? 8 : 256,
      stratified: true,
      label_dropout: 0.1,
    },
    sampler: { kind: "ddpm", steps: 4, variance: "posterior", eta: 0, guidance: 1, clip: images },
    seed,
  };
  const link = {
    format: 1,
    experiment,
    shape: images ? { height: 28, width: 28, channels: 1 } : { height: 1, width: 1, channels: 2 },
    pretrained: null,
    view: { tab: "explore", page: "bound", lesson: 0, slip: null },
    cursor: { t: 0, direction: "reverse", shown: "state" },
    drawing,
  };
  return `#s=${deflateSync(JSON.stringify(link)).toString("base64url")}`;
}

/** Drops a file of text on the page. */
export function drop(tab, name, text) {
  return tab.page.evaluate((file) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([file.text], file.name));
    document.querySelector("canvas").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, { name, text });
}

/** Trains for at least `steps` more steps, and pauses. */
export async function trainFor(tab, steps) {
  const { step } = await tab.idle();
  await tab.send("train");
  await tab.until((state) => state.training);
  // On a software adapter the page reports only once a second while it trains, unless it is asked.
  await tab.poll(async () => {
    await tab.drawn(1);
    const state = await tab.state();
    assert.equal(state.error, null);
    return state.step >= step + steps;
  });
  await tab.send("pause");
  return tab.until((state) => !state.training && !state.busy);
}

/** Sees the loss fall within `steps` steps, on this backend and with no complaint. */
export async function checkTraining(tab, backend, steps) {
  const { loss, notices, ...state } = await trainFor(tab, steps);
  const first = (await autosavedLosses(tab, state.step))[0];
  assert.ok(loss < 0.8 * first, `the loss went from ${first} to ${loss}`);
  assert.deepEqual({ backend: state.backend, notices }, { backend, notices: [] });
}

/** Has every worker of this tab start by calling `change(argument)`, which can make Chromium behave as another browser does. */
export function beforeEachWorker(tab, change, argument) {
  return tab.page.context().route("**/worker.js*", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `(${change})(${JSON.stringify(argument)});${await response.text()}` });
  });
}

/** Moves the worker's clock on, so that a snapshot is due. */
export function makeSnapshotDue(tab) {
  return tab.page.workers().at(-1).evaluate(() => {
    const { now } = self.backstepWorker;
    self.backstepWorker.now = () => now() + 5;
  });
}

/** The losses in a checkpoint. */
export function losses(checkpoint) {
  const start = 8 + Number(checkpoint.readBigUInt64LE());
  const [from, to] = JSON.parse(checkpoint.subarray(8, start)).losses.data_offsets;
  return Array.from({ length: (to - from) / 4 }, (_, step) => checkpoint.readFloatLE(start + from + 4 * step));
}

/** Waits until IndexedDB holds an autosave of this step, and returns its losses. */
export async function autosavedLosses(tab, step) {
  const record = await tab.poll(async () => (await readDatabase(tab.page)).stores.runs.find(({ value }) => value.about.step === step));
  return losses(Buffer.from(record.value.model.blob, "base64"));
}
