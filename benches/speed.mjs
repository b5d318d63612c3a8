// Backstep's speed as a user has it, beside its peers, as a Markdown table. `benches/speed` sets it up and runs it.
//
//   node benches/speed.mjs PROGRAM FOLDER-FOR-ONNX [ROW…]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import path from "node:path";
import sirv from "sirv";
import { ADAPTER, launch, listen, ROOT, serveSite, Tab } from "../tests/browser/harness.mjs";
import { serveWithHub } from "../tests/browser/hub-stand-in.mjs";

/** @typedef {"gpu" | "cpu"} Backend */
/** @typedef {"image" | "point"} Network */
const BATCHES = { image: 32, point: 256 };
const PAGE_WINDOW_MS = 20_000;
const PAPER = "google/ddpm-cifar10-32";
const THREADS = String(availableParallelism());

const [program, onnxFolder, ...chosen] = process.argv.slice(2);
const scratch = mkdtempSync(path.join(tmpdir(), "backstep-"));

/**
 * @param {string} command
 * @param {string[]} parameters
 */
const run = (command, ...parameters) =>
  execFileSync(command, parameters, { cwd: scratch, encoding: "utf8", env: { ...process.env, RAYON_NUM_THREADS: THREADS, OMP_NUM_THREADS: THREADS } });

/** @param {string[]} parameters The first is a script of `peers`. */
const python = (...parameters) => JSON.parse(run("python3", `${ROOT}benches/peers/${parameters[0]}`, ...parameters.slice(1)));

/** @param {string} command */
function secondsOf(command) {
  const start = performance.now();
  run(program, ...command.split(" "));
  return (performance.now() - start) / 1000;
}

/**
 * @template T
 * @param {Backend} backend
 * @param {{url: string, close: () => void}} site
 * @param {string} query
 * @param {(tab: Tab) => Promise<T>} measure
 */
async function inPage(backend, site, query, measure) {
  const browser = await launch(backend === "gpu" ? ADAPTER : "none");
  const tab = await Tab.open(browser, `${site.url}?backend=${backend}&${query}`, { serviceWorkers: "block" });
  await tab.idle();
  const result = await measure(tab);
  await browser.close();
  site.close();
  return result;
}

/**
 * Samples a second from the first step on, with the page's own recipe, its previews and its drawing.
 * @param {Backend} backend
 * @param {Network} network
 */
async function trainingInPage(backend, network) {
  return inPage(backend, await serveSite(), `data=${network === "image" ? "mnist" : "spiral"}`, async (tab) => {
    await tab.send("train");
    return tab.rate(1, PAGE_WINDOW_MS);
  });
}

/**
 * What `backstep bench` gives in the page, where nothing is drawn or previewed meanwhile.
 * @param {Backend} backend
 */
async function stepsAlone(backend) {
  const report = await inPage(backend, await serveSite(), "data=spiral", async (tab) => {
    await tab.send("bench");
    await tab.page.waitForFunction(() => window.backstep.status().bench, null, { polling: 2000, timeout: 900_000 });
    return /** @type {Record<string, any>} */ ((await tab.state()).bench);
  });
  console.error(JSON.stringify(report));
  return { image: report.image_train, point: report.point_train };
}

/**
 * Calls a second, from the chain's first frame on.
 * @param {Backend} backend
 * @param {string} folder
 */
async function paperInPage(backend, folder) {
  return inPage(backend, await serveWithHub({ [PAPER]: folder }, path.basename(folder)), `hub=${PAPER}`, async (tab) => {
    await tab.click("Look it up");
    await tab.idle();
    await tab.click("Download");
    await tab.until((state) => state.ready && state.experiment.unet2d);
    // Frame 0 is the noise, which needs no network.
    const first = await tab.until((state) => state.frames > 1);
    const start = performance.now();
    const last = await tab.until((state) => state.frames > 11);
    return (1000 * (last.frames - first.frames)) / (performance.now() - start);
  });
}

/** @param {{script: string} & Record<string, unknown>} job What that script of `peers` is given to measure. */
async function peer(job) {
  const folders = [`${ROOT}benches/peers/node_modules`, `${ROOT}benches/peers`, onnxFolder];
  const [modules, own, models] = folders.map((folder) => sirv(folder, { dev: true }));
  const server = await listen((request, response) => {
    // Isolation gives the wasm backends their threads.
    response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
    response.setHeader("Cross-Origin-Embedder-Policy", "require-corp");
    const blank = () => void response.setHeader("Content-Type", "text/html").end();
    modules(request, response, () => own(request, response, () => models(request, response, blank)));
  });
  const browser = await launch(ADAPTER);
  const page = await browser.newPage();
  await page.goto(server.url);
  const result = await page.evaluate(async (job) => (await import(job.script)).measure(job), job);
  console.error(JSON.stringify({ ...job, result }));
  await browser.close();
  server.close();
  return result;
}

/**
 * The best of a library's tunings, which turn its convolutions or their gradients into matrix products.
 * @param {string} library
 * @param {string} backend
 * @param {Network} network
 * @param {boolean[]} tunings
 */
async function trainingOfPeer(library, backend, network, tunings) {
  const rates = [];
  for (const tuned of tunings) rates.push((await peer({ script: "/page.js", library, backend, network, n: BATCHES[network], tuned })).samples_per_s);
  return Math.max(...rates);
}

/** @param {number} value */
const show = (value) => Number(value.toPrecision(3)).toLocaleString("en");

/**
 * Each side's rate is in samples or calls a second.
 * @param {string} work
 * @param {number} ours
 * @param {string} name
 * @param {number} theirs
 * @param {number} [alone]
 */
function row(work, ours, name, theirs, alone) {
  const share = alone ? `${Math.round((100 * ours) / alone)}%` : "";
  console.log(`| ${work} | ${show(ours)} | ${name} | ${show(theirs)} | ${show(ours / theirs)}× | ${share} |`);
}

/** Each peer is timed straight after the work that it is compared with. @type {Record<string, () => Promise<void>>} */
const ROWS = {
  async wgsl() {
    const alone = await stepsAlone("gpu");
    for (const network of /** @type {const} */ (["image", "point"])) {
      const ours = await trainingInPage("gpu", network);
      const theirs = await trainingOfPeer("jaxjs", "webgpu", network, network === "image" ? [false, true] : [false]);
      row(`Training on ${network}s, WGSL, in the page`, ours, "jax-js", theirs, alone[network]);
    }
  },
  async wasm() {
    const alone = await stepsAlone("cpu");
    for (const network of /** @type {const} */ (["image", "point"])) {
      const ours = await trainingInPage("cpu", network);
      const theirs = await trainingOfPeer("tfjs", "wasm", network, [true]);
      row(`Training on ${network}s, no WebGPU, in the page`, ours, "TensorFlow.js wasm, tuned", theirs, alone[network]);
    }
  },
  async native() {
    const steps = { image: 1000, point: 10_000 };
    const rate = (/** @type {Network} */ network, /** @type {string} */ data) =>
      (steps[network] * BATCHES[network]) / secondsOf(`train --data ${data} --steps ${steps[network]} --backend cpu --out ${data}.safetensors`);
    const ours = { image: rate("image", "mnist"), point: rate("point", "spiral") };
    const theirs = python("torch_speed.py", THREADS);
    const [alone, larger] = ["1", "10"].map((scale) => JSON.parse(run(program, "bench", "--backend", "cpu", "--scale", scale)));
    console.error(JSON.stringify(alone));
    for (const network of /** @type {const} */ (["image", "point"])) {
      row(`Training on ${network}s, native CPU, by the command line`, ours[network], "PyTorch", theirs[network], alone[`${network}_train`]);
    }
    for (const work of ["image_train", "point_train", "image_sample"]) {
      console.error(`${work}: ten times the batch takes ${show((10 * alone[work]) / larger[work])} times as long`);
    }
  },
  async "paper-wasm"() {
    const ours = await paperInPage("cpu", python("paper.py", "export", onnxFolder));
    row("The paper's model, one image, no WebGPU", ours, "ONNX Runtime Web", 1000 / (await peer({ script: "/onnx.js", backend: "wasm" })));
  },
  async "paper-wgsl"() {
    const ours = await paperInPage("gpu", python("paper.py", "export", onnxFolder));
    row("The paper's model, one image, WGSL", ours, "ONNX Runtime Web", 1000 / (await peer({ script: "/onnx.js", backend: "webgpu" })));
  },
  async "paper-native"() {
    const folder = python("paper.py", "export", onnxFolder);
    const [short, long] = [10, 40].map((steps) => secondsOf(`sample ${folder} --count 4 --steps ${steps} --backend cpu --out ${steps}.npy`));
    row("The paper's model, four images, native CPU", 30 / (long - short), "diffusers", 1000 / python("paper.py", "time", "4"));
  },
};

if (!chosen.every((name) => name in ROWS)) throw Error(`the rows are ${Object.keys(ROWS).join(", ")}`);
console.log("| Work | Backstep, a second | Peer | Peer, a second | Ratio | Share of the steps' own rate |\n|---|---|---|---|---|---|");
for (const name of chosen.length > 0 ? chosen : Object.keys(ROWS)) await ROWS[name]();
rmSync(scratch, { recursive: true });
