// The paper's model in the page: the waits, the memory, and screenshots. Memory needs Linux.
//
//   node benches/hub.mjs MODEL-FOLDER FOLDER-FOR-PICTURES [cpu] [gpu] [gpu-first-frame] [files]
//
// MODEL-FOLDER is what `hf download google/ddpm-cifar10-32 --exclude '*.bin'` prints, which is named after its commit.
// A local stand-in for the Hub serves it, so no wait includes the network. `files` opens the folder itself, on the CPU.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { ADAPTER, launch, Tab } from "../tests/browser/harness.mjs";
import { serveWithHub } from "../tests/browser/hub-stand-in.mjs";

const NAME = "google/ddpm-cifar10-32";
const RUNS = ["cpu", "gpu", "gpu-first-frame", "files"];
const [folder, pictures, ...chosen] = process.argv.slice(2);
if (!pictures || !chosen.every((run) => RUNS.includes(run))) {
  throw Error(`usage: node benches/hub.mjs MODEL-FOLDER FOLDER-FOR-PICTURES [${RUNS.join("] [")}]`);
}
mkdirSync(pictures, { recursive: true });
const site = await serveWithHub({ [NAME]: folder }, path.basename(folder));

/**
 * The clock, and the processor time and the most memory of the tab's process and of the GPU's, which also draws the screen.
 * @param {import("playwright-core").CDPSession} browser
 */
async function usage(browser) {
  const { processInfo } = await browser.send("SystemInfo.getProcessInfo");
  const peak = (/** @type {{id: number}} */ { id }) => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))?.[1]);
  const [tab, gpu] = ["renderer", "GPU"].map((kind) => {
    const processes = processInfo.filter(({ type }) => type === kind);
    return { seconds: Math.max(...processes.map(({ cpuTime }) => cpuTime)), megabytes: (1024 * Math.max(...processes.map(peak))) / 1e6 };
  });
  return { seconds: Date.now() / 1000, tab, gpu };
}

/**
 * Goes as far as the button that opens the model, and returns its name.
 * @param {Tab} tab
 * @param {string} run
 */
async function offer(tab, run) {
  if (run !== "files") {
    await tab.click("Look it up");
    await tab.idle();
    return "Download";
  }
  await tab.click("Open");
  const [chooser] = await Promise.all([tab.page.waitForEvent("filechooser"), tab.click("Files…")]);
  await chooser.setFiles(readdirSync(folder).map((name) => path.join(folder, name)));
  await tab.until((state) => state.import);
  return "Use it";
}

/** @param {string} run */
async function report(run) {
  const backend = run.startsWith("gpu") ? "gpu" : "cpu";
  const browser = await launch(backend === "gpu" ? ADAPTER : "none");
  const system = await browser.newBrowserCDPSession();
  const address = `${site.url}?backend=${backend}&${run === "files" ? "data=spiral" : `hub=${NAME}`}`;
  const tab = await Tab.open(browser, address, { serviceWorkers: "block", reducedMotion: "reduce", viewport: { width: 1440, height: 810 } });
  await tab.idle();
  const photograph = async (/** @type {string} */ name) => {
    await tab.page.mouse.move(700, 5);
    await tab.drawn();
    await tab.page.screenshot({ path: path.join(pictures, `${name}-${run}.png`) });
  };
  const button = await tab.place(await offer(tab, run));
  await photograph("offer");
  const start = await usage(system);
  const log = async (/** @type {string} */ event) => {
    const now = await usage(system);
    const [own, gpu] = /** @type {const} */ (["tab", "gpu"]).map(
      (part) => `${(now[part].seconds - start[part].seconds).toFixed(1)} s of processor, at most ${now[part].megabytes.toFixed(0)} MB`,
    );
    console.log(`${run}: ${event} after ${(now.seconds - start.seconds).toFixed(1)} s. Tab: ${own}. GPU's process: ${gpu}`);
  };

  await tab.page.mouse.click(...button);
  const { experiment } = await tab.until((state) => state.ready && state.experiment.unet2d);
  await log("open");
  // Frame 0 is the noise, which needs no network.
  const { executor } = await tab.until((state) => state.frames > 1);
  await log(`first frame on ${executor}`);
  const asked = Date.now();
  await tab.drawn();
  console.log(`${run}: meanwhile the screen draws in ${(Date.now() - asked) / 2} ms`);
  if (run === backend) {
    const { steps } = experiment.sampler;
    // Each frame has a wait of its own, since a software adapter is slow.
    for (let frame = 2; frame <= steps; frame++) await tab.until((state) => state.frames > frame);
    await log(`${steps} steps finished`);
    await tab.send(...Array(steps).fill("next"));
    await tab.until((state) => state.t === 0 && !state.busy);
    await photograph("explore");

    await tab.send(...Array(Math.round(steps / 3)).fill("previous"));
    await tab.click("Network");
    await tab.idle();
    await log("the Network tab drawn");
    await photograph("network");
  }
  await browser.close();
}

for (const run of chosen.length > 0 ? chosen : ["cpu", "gpu"]) await report(run);
site.close();
