// The site as a newcomer and a teacher meet it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { inBrowser, walkEverything } from "./fixture.mjs";
import { serveSite } from "./harness.mjs";

const { pageTest, open, url } = await inBrowser("none");
const BUDGET_BYTES = 4_000_000;

test("a chain plays with no click, within the size budget, and then the page rests", async (context) => {
  // The service worker fetches its copies only later.
  const tab = await open("about:blank", { serviceWorkers: "block", reducedMotion: "no-preference" });
  const fetched = new Set();
  tab.page.context().on("request", (request) => fetched.add(request.url()));
  await tab.page.goto(url);
  await tab.until((state) => state.showcase && state.t > 0 && state.t < 1000);
  await tab.until((state) => state.t === 0 && !state.busy);
  let bytes = 0;
  for (const address of fetched) {
    assert.ok(address.startsWith(url), `${address} is on another host`);
    bytes += gzipSync(await (await fetch(address)).arrayBuffer()).length;
  }
  context.diagnostic(`${bytes} bytes, gzipped`);
  assert.ok(bytes > 1e6 && bytes <= BUDGET_BYTES, `${bytes} bytes`);

  await tab.page.waitForTimeout(1000);
  const { frame } = await tab.state();
  await tab.page.waitForTimeout(2000);
  assert.equal((await tab.state()).frame, frame, "an idle page draws nothing");
  await tab.click("Train your own");
  const own = await tab.until((state) => state.step > 0);
  assert.deepEqual([own.showcase, own.step < 5000, tab.errors], [false, true, []]);
  await tab.page.context().close();
});

pageTest("every lesson and tab opens without WebGPU", "", walkEverything);

pageTest("the tour goes through its five stops", "", async (tab) => {
  await tab.idle();
  await tab.click("Take the tour");
  for (const reached of [(state) => state.inspecting, (state) => state.step > 50, (state) => state.inspecting && !state.training, (state) => state.t === 500]) {
    await tab.click("Next stop");
    await tab.until(reached);
  }
  await tab.click("To the lessons");
  assert.equal((await tab.state()).view, "lessons");
});

pageTest("an embedded page shows only what its link names, and the keyboard drives it", "?pretrained=spiral&t=500&embed=transport,step", async (tab) => {
  assert.equal((await tab.idle()).t, 500);
  await tab.place("Scrubber");
  assert.deepEqual(["Train", "Lessons", "Filmstrip", "Overlays"].filter(await tab.state().then(({ controls }) => (name) => name in controls)), []);
  await tab.page.keyboard.press("f");
  await tab.page.keyboard.press("ArrowRight");
  await tab.until((state) => state.t === 480 && state.inspecting);
  await tab.page.keyboard.press("Tab");
  await tab.page.keyboard.press("Enter");
  await tab.until((state) => !state.inspecting);
});

pageTest("a phone trains by touch", "", async (tab) => {
  await tab.idle();
  await tab.page.touchscreen.tap(...(await tab.place("Train your own")));
  await tab.until((state) => state.step > 0);
}, { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });

test("after one visit it works offline, and so do the plain lessons", async () => {
  const site = await serveSite();
  const tab = await open(site.url);
  await tab.idle();
  await tab.page.waitForFunction(() => navigator.serviceWorker.controller);
  site.close();
  await tab.page.goto(`${site.url}?lesson=3`);
  await tab.until((state) => state.opened && !state.busy);
  await tab.send("train");
  assert.deepEqual((await tab.until((state) => state.step > 0)).errors, []);
  await tab.page.goto(`${site.url}lessons.html`);
  assert.deepEqual([await tab.page.locator("h2").count(), tab.errors], [12, []]);
  await tab.page.context().close();
});
