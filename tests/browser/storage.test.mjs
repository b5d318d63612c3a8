// Autosaves in IndexedDB.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { readDatabase, writeDatabase } from "./database.mjs";
import { ROOT, Tab } from "./harness.mjs";
import { autosavedLosses, inBrowser, SITE_URL, smallModel, TINY, trainFor } from "./setup.mjs";

const pageTest = inBrowser("none");
const DRAWING = Array.from({ length: 60 }, (_, index) => [4 * index, (7 * index) % 255, index % 2]);

async function trainAndAutosave(tab) {
  const state = await trainFor(tab, 20);
  await autosavedLosses(tab, state.step);
  return state;
}

pageTest("a drawing travels in a link, and each tab's run comes back after a reload", smallModel("drawing", { drawing: DRAWING }), async (tab) => {
  const { items, step, loss } = await trainAndAutosave(tab);
  assert.deepEqual(items.classes, ["1", "2"]);

  await tab.click("Share");
  await tab.click("Copy link");
  const link = await tab.poll(() => tab.page.evaluate(() => navigator.clipboard.readText()));
  const linked = new Tab(await tab.page.context().newPage());
  await linked.page.setViewportSize(TINY.viewport);
  await linked.page.goto(link);
  const opened = await linked.idle();
  assert.deepEqual([opened.items, opened.step], [items, 0]);
  assert.deepEqual(opened.saved, [], "an open tab's run is not offered");
  // Further than the first tab, so that the two can be told apart.
  const other = await trainFor(linked, step + 1);
  await autosavedLosses(linked, other.step);
  assert.deepEqual(linked.errors, []);
  await linked.page.close();

  await tab.page.goto(`${SITE_URL}?data=moons`);
  assert.deepEqual((await tab.idle()).saved, [["drawing", other.step], ["drawing", step]], "neither tab overwrote the other");
  await tab.click("Delete");
  await tab.click("Delete it");
  await tab.click("Restore");
  const restored = await tab.until((state) => state.step > 0 && !state.busy);
  assert.deepEqual([restored.items, restored.step, restored.loss], [items, step, loss]);
  const further = await trainAndAutosave(tab);
  const { stores } = await readDatabase(tab.page);
  assert.deepEqual(stores.runs.map(({ value }) => value.about.step), [further.step], "the deleted and the restored slots are gone");
  assert.deepEqual(stores.data.map(({ key }) => key), stores.runs.map(({ key }) => key));
}, { permissions: ["clipboard-read", "clipboard-write"] });

pageTest("an autosave of the first release is restored", "lessons.html", async (tab) => {
  const released = JSON.parse(readFileSync(`${ROOT}tests/fixtures/released/autosave.json`, "utf8"));
  const [{ key: releasedSlot, value: releasedRun }] = released.database.stores.runs;
  await writeDatabase(tab.page, released.database);
  await tab.page.goto(SITE_URL);
  await tab.idle();
  await tab.click("Restore");
  const { data, step, loss, samples_seen, items } = await tab.until((state) => state.trained && state.step > 0 && !state.busy);
  const releasedFields = Object.fromEntries(Object.keys(released.state.items).map((field) => [field, items[field]]));
  assert.deepEqual({ data, step, loss, samples_seen, items: releasedFields }, released.state);

  // Training on shows that the data came back too, and the new autosave that the drawing did.
  const further = await trainAndAutosave(tab);
  const { runs } = (await readDatabase(tab.page)).stores;
  assert.deepEqual(runs.map(({ value }) => value.about), [{ ...releasedRun.about, step: further.step }]);
  assert.notEqual(runs[0].key, releasedSlot);
});

pageTest("with storage full, the page says so and goes on", `?embed=none${smallModel("moons")}`, async (tab) => {
  await tab.page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("", "QuotaExceededError");
    };
  });
  await trainFor(tab, 1);
  await tab.until((state) => /storage is full/.test(state.notices));
  await trainFor(tab, 1);
}, TINY);

pageTest("on a busy machine the newest snapshot takes the place of those that wait", `?embed=none${smallModel("moons")}`, async (tab) => {
  await tab.idle();
  await (await tab.page.context().newCDPSession(tab.page)).send("Emulation.setCPUThrottlingRate", { rate: 4 });
  // The first write stalls until the last snapshot has been taken.
  await tab.page.evaluate(() => {
    const stalled = new Promise((resolve) => (window.goOn = resolve));
    const { arrayBuffer } = Blob.prototype;
    Blob.prototype.arrayBuffer = function () {
      return stalled.then(() => arrayBuffer.call(this));
    };
    const { put } = IDBObjectStore.prototype;
    window.written = [];
    IDBObjectStore.prototype.put = function (value, key) {
      window.written.push(value.about.step);
      return put.call(this, value, key);
    };
  });
  const steps = [];
  while (steps.length < 3) steps.push((await trainFor(tab, 1)).step);
  await tab.until((state) => state.kept === steps[2]);
  await tab.page.evaluate(() => window.goOn());
  await tab.page.waitForFunction((last) => window.written.includes(last), steps[2]);
  const written = await tab.page.evaluate(() => window.written);
  assert.ok(written.length <= 2, `it wrote steps ${written}`);
  await tab.page.reload();
  assert.deepEqual((await tab.idle()).saved, [["moons", steps[2]]]);
}, TINY);

/** As in a private window of Safari, which stores no Blob and promises to keep nothing. */
function refuseBlobs() {
  const { put } = IDBObjectStore.prototype;
  IDBObjectStore.prototype.put = function (value, key) {
    if (value instanceof Blob || value.model instanceof Blob) throw new DOMException("Error preparing Blob/File data", "UnknownError");
    return put.call(this, value, key);
  };
  navigator.storage.persist = async () => {
    window.askedToPersist = true;
    return false;
  };
}

pageTest("autosaves need no Blob, ask to be kept, and say when they may not be", `?embed=status${smallModel("drawing", { drawing: DRAWING })}`, async (tab) => {
  await tab.page.evaluate(refuseBlobs);
  const { notices } = await trainAndAutosave(tab);
  assert.deepEqual(notices, []);
  assert.equal((await readDatabase(tab.page)).stores.data.length, 1);
  await tab.page.getByText(/Safari does after 7 days without a visit/).waitFor({ state: "attached" });
  assert.equal(await tab.page.evaluate(() => window.askedToPersist), true);
}, TINY);
