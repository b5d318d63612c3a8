// One site and one browser for a file's tests, and a fresh tab for each.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, serveSite, Tab } from "./harness.mjs";

// Drawing in software takes most of the time, and this leaves a quarter of the pixels.
const SCALE = 0.5;

export async function inBrowser(webgpu) {
  const [site, browser] = [await serveSite(), await launch(webgpu, SCALE)];
  after(() => browser.close().then(site.close));
  const open = (address, options) => Tab.open(browser, address, { deviceScaleFactor: SCALE, reducedMotion: "reduce", ...options });
  /** A test on the page at `query`, which fails on any console error. */
  function pageTest(name, query, body, options = {}) {
    test(name, async () => {
      const tab = await open(site.url + query, options);
      try {
        await body(tab);
        assert.deepEqual(tab.errors, []);
      } finally {
        await tab.page.context().close();
      }
    });
  }
  return { pageTest, open, url: site.url };
}

/** Clicks Train, sees the loss fall, then steps through a chain and back. */
export async function trainAndStep(tab, backend, steps) {
  assert.equal((await tab.idle()).backend, backend);
  await tab.click("Step");
  const first = await tab.until((state) => state.step === 1 && !state.busy);
  await tab.click("Train");
  await tab.until((state) => state.step >= steps);
  await tab.click("Pause");
  const trained = await tab.idle();
  assert.ok(trained.loss < 0.8 * first.loss, `the loss went from ${first.loss} to ${trained.loss}`);
  assert.deepEqual(trained.notices, []);

  await tab.send("sample", "next");
  await tab.until((state) => state.t === 980 && state.frames > 3);
  const earlier = await tab.pixels("Pane 1");
  await tab.page.keyboard.press("ArrowRight");
  await tab.until((state) => state.t === 960);
  assert.ok(!earlier.equals(await tab.pixels("Pane 1")), "the next frame differs");
  await tab.click("Previous");
  assert.equal((await tab.state()).t, 980);
  assert.ok(earlier.equals(await tab.pixels("Pane 1")), "going back shows exactly the earlier frame");
}

/** Opens every lesson before and after its prediction, then every other tab. */
export async function walkEverything(tab) {
  // A long measurement need not end, but it must have shown something.
  const look = async () => {
    const deadline = Date.now() + 2500;
    const { errors, notices } = await tab.until((state) => state.opened && (!state.busy || Date.now() > deadline));
    assert.deepEqual([errors, notices], [[], []]);
  };
  await tab.idle();
  await tab.click("Lessons");
  for (let lesson = 1; lesson <= 10; lesson++) {
    await tab.click(`Lesson ${lesson}`);
    await look();
    await tab.click("Try it");
    await look();
    await tab.place("Back to the first view");
  }
  const pages = ["Loss by t", "Weightings", "Outputs", "Decoder", "Likelihood", "Learned variance", "Schedules"];
  const slips = ["No fresh noise", "A plus sign", "A short chain", "No t"];
  for (const name of ["Glossary", "Break it", ...slips, "Compare", "Network", "Objective", ...pages, "Explore"]) {
    await tab.click(name);
    await look();
  }
}

/** A drawing context that the browser takes away is replaced, and the run goes on. */
export async function surviveLostContext(tab, lose) {
  await tab.idle();
  await tab.click("Step");
  await tab.until((state) => state.step === 1 && !state.busy);
  await tab.page.evaluate(lose);
  await tab.until((state) => state.notices.some((notice) => notice.includes("drawing context")));
  await tab.click("Step");
  await tab.until((state) => state.step === 2 && !state.busy);
}
