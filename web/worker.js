// The lab's worker. The first message brings the page's own compiled module; the rest are commands.
import { compileInBackground } from "./gpu-pipelines.js";
import { mendQuirks } from "./gpu-quirks.js";
import { reportWaits } from "./gpu-waits.js";
import { helpersFor } from "./helpers.js";

/** @type {() => Promise<unknown>} */
let compiled = async () => {};
if (navigator.gpu) {
  reportWaits((waits) => self.postMessage({ waits }));
  mendQuirks();
  compiled = compileInBackground((done, total) => self.postMessage({ compiling: { done, total } }));
}

/** Commands that arrive before the module has started. @type {Uint8Array[]} */
const early = [];

/** Tasks that have yielded, in the order in which they go on. @type {(() => void)[]} */
const yielded = [];
// A message to oneself yields to the inbox and, unlike a timer, is not throttled in a hidden tab.
const channel = new MessageChannel();
channel.port1.onmessage = () => yielded.shift()?.();

/** @param {Response} response */
const isPage = (response) => response.headers.get("content-type")?.startsWith("text/html");

/** @param {string} path */
async function asset(path) {
  let response = await fetch(`assets/${path}`);
  // The browser may have kept a sign-in page that once came in the file's place.
  if (response.ok && isPage(response)) response = await fetch(`assets/${path}`, { cache: "reload" });
  if (!response.ok) throw new Error(`the server answered ${response.status}; if the site has been updated, reload`);
  if (isPage(response)) throw new Error("the server sent a web page in its place; sign in to the network, or reload");
  const bytes = await response.arrayBuffer();
  self.postMessage({ asset: path });
  return bytes;
}

const TIMINGS_CACHE = "backstep-timings";

/** @param {string} timings */
const rememberTimings = async (timings) => (await caches.open(TIMINGS_CACHE)).put("/timings", new Response(timings));

Object.assign(self, {
  backstepWorker: {
    /** @param {(bytes: Uint8Array) => void} onCommand */
    listen(onCommand) {
      self.onmessage = ({ data }) => onCommand(data);
      early.splice(0).forEach((bytes) => onCommand(bytes));
    },
    /** @param {Uint8Array<ArrayBuffer>} bytes */
    post: (bytes) => self.postMessage(bytes, { transfer: [bytes.buffer] }),
    now: () => performance.now() / 1000,
    yieldNow: () =>
      new Promise((resume) => {
        yielded.push(() => resume(null));
        channel.port2.postMessage(null);
      }),
    compiled,
    platform: () => navigator.userAgent,
    // A worker has no localStorage.
    recallTimings: async () => (await caches.match("/timings", { cacheName: TIMINGS_CACHE }))?.text(),
    /** @param {string} timings */
    rememberTimings: (timings) => void rememberTimings(timings).catch(() => {}),
    asset,
    /**
     * @param {string} key
     * @param {Uint8Array<ArrayBuffer>} bytes
     */
    store: (key, bytes) => self.postMessage({ store: key, blob: new Blob([bytes]) }),
    /** @param {string} key */
    async fetch(key) {
      const { port1, port2 } = new MessageChannel();
      self.postMessage({ fetch: key, port: port2 }, { transfer: [port2] });
      /** @type {Blob | undefined} */
      const blob = await new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data)));
      port1.close();
      if (!blob) throw new Error("it is no longer open");
      return blob.arrayBuffer();
    },
  },
});

const lock = `backstep-worker-${Math.random()}`;
navigator.locks?.request(lock, () => new Promise(() => self.postMessage({ lock }))).catch(() => {});

self.onmessage = ({ data: { loader, module } }) => {
  self.onmessage = ({ data }) => early.push(data);
  Object.assign(/** @type {any} */ (self).backstepWorker, helpersFor({ loader, module }));
  import(loader).then((bindings) => bindings.default({ module_or_path: module })).catch(reportError);
};
