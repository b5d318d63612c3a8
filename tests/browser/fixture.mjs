// One site and one browser for a file's tests, and a fresh tab for each.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, serveSite, Tab } from "./harness.mjs";

export async function inBrowser(webgpu) {
  const [site, browser] = [await serveSite(), await launch(webgpu)];
  after(() => browser.close().then(site.close));
  /** A test on the page at `query`, which fails on any console error. */
  function pageTest(name, query, body) {
    test(name, async () => {
      const tab = await Tab.open(browser, site.url + query);
      try {
        await body(tab);
        assert.deepEqual(tab.errors, []);
      } finally {
        await tab.page.close();
      }
    });
  }
  return { pageTest, browser, url: site.url };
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
