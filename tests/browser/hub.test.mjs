// Models from the Hub, by way of a local stand-in for it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { ROOT } from "./harness.mjs";
import { COMMIT, serveWithHub } from "./hub-stand-in.mjs";
import { inBrowser } from "./setup.mjs";

const FOLDER = `${ROOT}tests/fixtures/unet2d/paper`;

inBrowser("none")("a model from the Hub is downloaded once the user agrees, is stepped, and is kept", null, async (tab, context) => {
  const { hub, url, close } = await serveWithHub({ "class/tiny": FOLDER, "class/gated": FOLDER });
  context.after(close);
  const weightsRequests = () => hub.requests.filter((path) => path.startsWith("/store")).length;
  const failsWith = (pattern) => tab.until((state) => pattern.test(state.hub));
  async function lookUp() {
    await tab.click("Look it up");
    await tab.idle();
  }

  await tab.page.goto(`${url}?hub=class/tiny`);
  await tab.idle();
  assert.deepEqual(hub.requests, [], "a link alone contacts no other host");

  hub.isReachable = false;
  await lookUp();
  await failsWith(/cannot be reached/);
  hub.isReachable = true;
  await lookUp();
  assert.equal(weightsRequests(), 0, "the weights wait for the user");
  hub.weights = "cut";
  await tab.click("Download");
  await failsWith(/was cut off/);
  hub.weights = "whole";
  await lookUp();
  await tab.click("Download");
  const opened = await tab.until((state) => state.data === "class/tiny" && state.ready && !state.busy);
  assert.equal(opened.frames, opened.experiment.sampler.steps + 1);

  await tab.send("sample");
  const { t } = await tab.idle();
  await tab.send("next");
  await tab.until((state) => state.t < t && state.inspecting && !state.busy);

  const link = await tab.poll(async () => tab.page.url().includes("#s=") && tab.page.url());
  hub.requests.length = 0;
  for (const address of [link, `${url}?hub=class/tiny@${COMMIT}`]) {
    await tab.page.goto("about:blank");
    await tab.page.goto(address);
    await tab.until((state) => state.data === "class/tiny" && state.frames > 1);
  }
  assert.deepEqual(hub.requests, [], "a kept model needs no network");

  // The failures are the page's script's alone, so they need no more clicks.
  const answer = (name, revision) =>
    tab.page.evaluate((list) => new Promise((resolve) => {
      window.backstepFiles.announce = (event) => resolve(event.hub[1].failed);
      window.backstepHub.ask(0, JSON.stringify({ list }));
    }), { name, revision });
  assert.match(await answer("class/gated", null), /class\/gated is gated/);
  assert.match(await answer("class/absent", null), /no public model named class\/absent/);
  assert.match(await answer("class/tiny", "v9"), /has no revision v9/);

  const manual = readFileSync(`${ROOT}docs/teaching.md`, "utf8");
  const [least, forHub] = [/Content-Security-Policy: (.*)/, /^ {4}(connect-src .*)/m].map((line) => line.exec(manual)[1]);
  for (const [policy, outcome] of [[least, /cannot be reached/], [`${least}; ${forHub}`, /is gated/]]) {
    hub.policy = policy;
    await tab.page.goto(`${url}?embed=none`);
    assert.match(await answer("class/gated", null), outcome, policy);
  }
}, { expectedErrors: /Failed to load resource|Content Security Policy/ });
