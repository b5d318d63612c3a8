// Training speed beside the peers, as a Markdown table. `benches/speed` sets it up and runs it.
import { execFileSync } from "node:child_process";
import { availableParallelism } from "node:os";
import sirv from "sirv";
import { ADAPTER, launch, listen, ROOT, serveSite, Tab } from "../tests/browser/harness.mjs";

/** @typedef {{image?: number, point?: number}} Rates */
const BATCHES = { image: 32, point: 256 };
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
const backstep = {
  "Chromium, WGSL": await oursInChromium("gpu"),
  "Chromium, no WebGPU": await oursInChromium("cpu"),
  "Native, CPU": ours(json(binary, "bench", "--backend", "cpu")),
  "Native, WGSL": ours(json(binary, "bench", "--backend", "gpu")),
};
/** @type {[keyof typeof backstep, string, Rates][]} */
const peers = [
  ["Chromium, WGSL", "jax-js, WebGPU", await peer("jaxjs", "webgpu", [false, true])],
  ["Chromium, WGSL", "TensorFlow.js, WebGPU", await peer("tfjs", "webgpu", [false])],
  ["Chromium, no WebGPU", "TensorFlow.js, wasm, tuned", await peer("tfjs", "wasm", [true])],
  ["Native, CPU", `PyTorch, ${THREADS} threads`, json("python3", "benches/peers/torch_speed.py", THREADS)],
];

console.log("| Backstep | Images/s | Points/s | Whole step ÷ best convolution | Images sampled/s |\n|---|---|---|---|---|");
for (const [where, { image, point, share, sampling }] of Object.entries(backstep)) {
  console.log(`| ${where} | ${show(image)} | ${show(point)} | ${Math.round(100 * share)}% | ${show(sampling)} |`);
}
console.log("\n| Peer | Images/s | Points/s | Against | Our images | Our points |\n|---|---|---|---|---|---|");
for (const [where, name, { image, point }] of peers) {
  const ratios = [backstep[where].image / Number(image), backstep[where].point / Number(point)].map((ratio) => `${show(ratio)}×`);
  console.log(`| ${name} | ${show(image)} | ${show(point)} | ${where} | ${ratios.join(" | ")} |`);
}

const small = backstep["Native, CPU"];
const large = ours(json(binary, "bench", "--backend", "cpu", "--scale", "10"));
/** @param {"image" | "point" | "sampling"} work */
const slowdown = (work) => show((10 * small[work]) / large[work]);
console.log(
  `\nTen times the batch on the native CPU takes ${slowdown("image")}× as long for images, ` +
    `${slowdown("point")}× for points, ${slowdown("sampling")}× for sampling.`,
);
