// In a browser without WebGPU, which draws with WebGL2 and computes on the CPU.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inBrowser, trainAndStep } from "./fixture.mjs";

const { pageTest, open, url } = await inBrowser("none");

pageTest("points train without WebGPU", "?data=moons", (tab) => trainAndStep(tab, "cpu", 200));
pageTest("images train without WebGPU", "?data=fashion", (tab) => trainAndStep(tab, "cpu", 20));

pageTest("commands queue in order, also before the page is ready", "?seed=5", async (tab) => {
  await tab.send("train", "pause", "reset", "sample", "next", "next", "previous");
  const { t, step, frames } = await tab.idle();
  assert.deepEqual({ t, step, frames }, { t: 980, step: 0, frames: 51 });
  await assert.rejects(tab.send("fly"), /no command fly/);
  const fetched = await tab.page.workers()[0].evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  assert.ok(!fetched.some((name) => name.includes("assets/")), "no data set is fetched until it is chosen");
});

pageTest("a change that discards a model asks first, and a bad one gives its range", "", async (tab) => {
  await tab.send("train");
  await tab.until((state) => state.step > 10);
  await tab.click("moons");
  await tab.click("Keep it");
  await tab.click("Pause");
  const kept = await tab.idle();
  assert.deepEqual([kept.data, kept.confirming, kept.step > 10], ["spiral", false, true]);
  await tab.click("Settings");
  await tab.enter("T", "0");
  assert.match((await tab.state()).error, /timesteps \(T\) must be from 2 to 4000, not 0/);
  await tab.click("moons");
  await tab.click("Discard");
  const fresh = await tab.idle();
  assert.deepEqual([fresh.data, fresh.step], ["moons", 0]);
});

pageTest("training goes on while the page draws nothing", "", async (tab) => {
  await tab.send("train");
  const { step } = await tab.until((state) => state.step > 0);
  const locks = await tab.page.evaluate(async () => {
    // As in a hidden tab, no frame comes.
    const [request, held] = [window.requestAnimationFrame, []];
    window.requestAnimationFrame = (callback) => held.push(callback);
    await new Promise((resume) => setTimeout(resume, 3000));
    const { length } = (await navigator.locks.query()).held.filter(({ name }) => name === "backstep-training");
    window.backstep.send("pause");
    window.requestAnimationFrame = request;
    held.forEach((callback) => request(callback));
    return length;
  });
  assert.equal(locks, 1);
  assert.ok((await tab.idle()).step > step + 100);
});

for (const data of ["spiral", "mnist"]) {
  pageTest(`on ${data}, a sample is picked, stepped, resampled and branched`, `?data=${data}`, async (tab) => {
    await tab.idle();
    await tab.click("Load pretrained");
    await tab.until((state) => state.step > 0);
    await tab.click("Sampler settings");
    await tab.enter("Steps", "10");
    await tab.click("To noise");
    await tab.idle();
    const noise = await tab.pixels("Pane 1");
    await tab.click("Sampler");
    await tab.click("DDIM");
    assert.equal((await tab.idle()).experiment.sampler.kind, "ddim");
    assert.ok(noise.equals(await tab.pixels("Pane 1")), "another sampler keeps x_T");

    await tab.click("Pane 1", 0.45, 0.45);
    await tab.until((state) => state.inspecting);
    await tab.click("Next");
    await tab.click("Sampler");
    await tab.click("DDPM");
    await tab.until((state) => state.t === 900 && state.inspecting && !state.busy);
    await tab.click("Intervene");
    await tab.click("Branch here");
    const { intervention, frames } = await tab.until((state) => state.t === 0);
    assert.deepEqual([intervention, frames], ["Futures of one sample from t = 900", 10]);
  });
}

pageTest("a bad link is reported, and the page still opens", "?data=cats&seed=-1", async (tab) => {
  const { error, data } = await tab.page.waitForFunction(() => window.backstep.status().ready).then(() => tab.state());
  assert.match(error, /data must be one of spiral.*not "cats".*seed must be a whole number/);
  assert.equal(data, "spiral");
});

pageTest("asking for a GPU that is not there says so", "?backend=gpu", async (tab) => {
  assert.match((await tab.until((state) => state.error)).error, /no WebGPU adapter/);
});

pageTest("the bound is measured, a schedule tried and the gradients checked", "?pretrained=spiral", async (tab) => {
  await tab.idle();
  await tab.click("Objective");
  const { bound } = await tab.until((state) => state.bound?.count === 400);
  // An arm of length 7 with a deviation of 0.015 has −0.6 bits/dim, and the standard error is 0.06.
  assert.ok(bound.value > -0.8 && bound.value < -0.35, `${bound.value} bits/dim`);
  await tab.click("Schedules");
  const usual = await tab.pixels("Strips");
  await tab.click("A short chain");
  await tab.place("Warning");
  assert.ok(!usual.equals(await tab.pixels("Strips")));
  await tab.click("Network");
  await tab.idle();
  await tab.click("Check the backward pass");
  const { checks, experiment, step } = await tab.until((state) => state.checks.length > 0 && !state.busy);
  assert.ok(checks.length === 4 && Math.max(...checks) < 1e-3, String(checks));
  assert.deepEqual([experiment.schedule.timesteps, step], [1000, 20_000]);
});

for (const [missing, query, message] of [
  ["**/*.wasm", "", /module.*did not load/],
  ["**/worker.js*", "", /worker.*has stopped/],
  ["**/images.idx.gz.bin", "?data=mnist", /could not download mnist/],
]) {
  test(`without ${missing}, the page says what went wrong`, async () => {
    const tab = await open("about:blank", { serviceWorkers: "block" });
    await tab.page.context().route(missing, (route) => route.fulfill({ status: 404 }));
    await tab.page.goto(url + query);
    assert.match((await tab.until((state) => state.error)).error, message);
    await tab.page.context().close();
  });
}
