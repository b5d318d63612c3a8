// Training speed beside the peers, as a Markdown table. `benches/speed` sets it up and runs it.
import { execFileSync } from "node:child_process";
import { availableParallelism } from "node:os";
import sirv from "sirv";
import { ADAPTER, launch, listen, ROOT, serveSite, Tab } from "../tests/browser/harness.mjs";

/** @typedef {{image?: number, point?: number}} Rates */
const BATCHES = { image: 32, point: 256 };
const PAGE_WINDOW_MS = 30_000;
const THREADS = String(availableParallelism());

/**
 * @param {string} program
 * @param {string[]} parameters
 */
const json = (program, ...parameters) =>
  JSON.parse(execFileSync(program, parameters, { encoding: "utf8", env: { ...process.env, RAYON_NUM_THREADS: THREADS } }));

/** @param {Record<string, any>} report What `backstep bench` gives. */
function ours(report) {
  console.error(JSON.stringify(report));
  const share = report.image_step_gflops / report.best_convolution_gflops;
  return { image: report.image_train, point: report.point_train, share, sampling: report.image_sample };
}

/** @param {"gpu" | "cpu"} backend */
async function oursInChromium(backend) {
  const site = await serveSite();
  const browser = await launch(backend === "gpu" ? ADAPTER : "none");
  const tab = await Tab.open(browser, `${site.url}?data=spiral&backend=${backend}`);
  await tab.idle();
  await tab.send("bench");
  await tab.page.waitForFunction(() => window.backstep.status().bench, null, { polling: 2000, timeout: 900_000 });
  const { bench } = await tab.state();
  await browser.close();
  site.close();
  return ours(bench ?? {});
}

/**
 * Training as a user has it: the page's own recipe, with its previews and its drawing.
 * @param {"gpu" | "cpu"} backend
 */
async function oursInPage(backend) {
  const site = await serveSite();
  /** @type {Rates} */
  const rates = {};
  for (const [network, data, from] of /** @type {const} */ ([["image", "mnist", backend === "gpu" ? 16 : 101], ["point", "spiral", 251]])) {
    const browser = await launch(backend === "gpu" ? ADAPTER : "none");
    const tab = await Tab.open(browser, `${site.url}?data=${data}&backend=${backend}`);
    await tab.idle();
    await tab.send("train");
    rates[network] = await tab.rate(from, PAGE_WINDOW_MS);
    await browser.close();
  }
  site.close();
  console.error(JSON.stringify({ backend, ...rates }));
  return rates;
}

/**
 * A peer's rates. "Tuned" turns its convolutions or their gradients into matrix products.
 * @param {string} library
 * @param {string} backend
 * @param {boolean[]} tunings The best of these counts.
 */
async function peer(library, backend, tunings) {
  const modules = sirv(`${ROOT}benches/peers/node_modules`, { dev: true });
  const own = sirv(`${ROOT}benches/peers`, { dev: true });
  const server = await listen((request, response) => {
    // Isolation gives the wasm backends their threads.
    response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
    response.setHeader("Cross-Origin-Embedder-Policy", "require-corp");
    modules(request, response, () => own(request, response, () => void response.setHeader("Content-Type", "text/html").end()));
  });
  /** @type {Rates} */
  const rates = {};
  for (const network of /** @type {const} */ (["image", "point"])) {
    for (const tuned of library === "jaxjs" && network === "point" ? [false] : tunings) {
      const browser = await launch(ADAPTER);
      const page = await browser.newPage();
      await page.goto(server.url);
      const job = { script: "/page.js", library, backend, network, n: BATCHES[network], tuned };
      const result = await page.evaluate(async (job) => (await import(job.script)).measure(job), job);
      console.error(JSON.stringify({ ...job, ...result }));
      rates[network] = Math.max(rates[network] ?? 0, result.samples_per_s);
      await browser.close();
    }
  }
  server.close();
  return rates;
}

/** @param {number | undefined} value */
const show = (value) => Number(value?.toPrecision(3)).toLocaleString("en");

const binary = process.argv[2];
/** @type {Record<string, Rates & {share?: number, sampling?: number}>} */
const backstep = {};
/** Each is timed straight after the rows that it is compared with. @type {[string[], string, Rates][]} */
const peers = [];
backstep["Chromium, WGSL"] = await oursInChromium("gpu");
backstep["The page, WGSL"] = await oursInPage("gpu");
peers.push([["Chromium, WGSL", "The page, WGSL"], "jax-js, WebGPU", await peer("jaxjs", "webgpu", [false, true])]);
backstep["Chromium, no WebGPU"] = await oursInChromium("cpu");
backstep["The page, no WebGPU"] = await oursInPage("cpu");
peers.push([["Chromium, no WebGPU", "The page, no WebGPU"], "TensorFlow.js, wasm, tuned", await peer("tfjs", "wasm", [true])]);
const small = ours(json(binary, "bench", "--backend", "cpu"));
backstep["Native, CPU"] = small;
peers.push([["Native, CPU"], `PyTorch, ${THREADS} threads`, json("python3", "benches/peers/torch_speed.py", THREADS)]);
backstep["Native, WGSL"] = ours(json(binary, "bench", "--backend", "gpu"));

console.log("| Backstep | Images/s | Points/s | Whole step ÷ best convolution | Images sampled/s |\n|---|---|---|---|---|");
for (const [where, { image, point, share, sampling }] of Object.entries(backstep)) {
  console.log(`| ${where} | ${show(image)} | ${show(point)} | ${share ? `${Math.round(100 * share)}%` : ""} | ${sampling ? show(sampling) : ""} |`);
}
console.log("\n| Peer | Images/s | Points/s | Against | Our images | Our points |\n|---|---|---|---|---|---|");
for (const [rows, name, { image, point }] of peers) {
  for (const where of rows) {
    const ratios = [Number(backstep[where].image) / Number(image), Number(backstep[where].point) / Number(point)];
    console.log(`| ${name} | ${show(image)} | ${show(point)} | ${where} | ${ratios.map((ratio) => `${show(ratio)}×`).join(" | ")} |`);
  }
}

const large = ours(json(binary, "bench", "--backend", "cpu", "--scale", "10"));
/** @param {"image" | "point" | "sampling"} work */
const slowdown = (work) => show((10 * small[work]) / large[work]);
console.log(
  `\nTen times the batch on the native CPU takes ${slowdown("image")}× as long for images, ` +
    `${slowdown("point")}× for points, ${slowdown("sampling")}× for sampling.`,
);
