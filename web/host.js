// The page around the WebAssembly module: its loading and failure cover, its canvas, and
// `window.backstep`. This runs first, so that commands can queue before the module arrives.
(() => {
  const COMMANDS = ["train", "pause", "reset", "sample", "next", "previous", "bench"];
  /** @param {string} id */
  const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

  element("message").textContent = "Loading…";

  /** @type {string[]} */
  const queue = [];
  /** @type {Status} */
  let status = {
    ready: false,
    busy: true,
    error: null,
    backend: null,
    data: new URLSearchParams(location.search).get("data") ?? "spiral",
    step: 0,
    samples_seen: 0,
    loss: null,
    t: 0,
  };
  let diagnostics = "{}";
  let failed = false;
  let registerOffline = () => {};
  /** The service worker. If it is refused, the page needs a network. @type {Promise<ServiceWorkerRegistration | undefined>} */
  const offline = new Promise((resolve) => (registerOffline = () => resolve(null)))
    .then(() => navigator.serviceWorker?.register(`offline.js?module=${window.backstepHost.module}`))
    .catch(() => undefined);
  /** The most device pixels that the canvas can have on a side. */
  let longestSide = Infinity;
  let wake = () => {};
  let canvasLost = Promise.resolve(null);

  /** @type {(() => void) | null} */
  let releaseLock = null;
  /**
   * Chrome freezes a busy hidden tab unless it holds a lock. Locks need HTTPS or localhost.
   * @param {boolean} wanted
   */
  function keepAwake(wanted) {
    if (wanted && !releaseLock) {
      const held = new Promise((release) => (releaseLock = () => release(null)));
      navigator.locks?.request("backstep-training", { mode: "shared" }, () => held).catch(() => {});
    } else if (!wanted && releaseLock) {
      releaseLock();
      releaseLock = null;
    }
  }

  /** @param {string} cause */
  function fail(cause) {
    if (failed) return;
    failed = true;
    status = { ...status, ready: false, busy: false, error: cause };
    element("message").textContent = `Backstep cannot run. ${cause}`;
    element("progress").hidden = true;
    element("cover").hidden = false;
    keepAwake(false);
  }

  // The failures that follow from a policy name other causes. Other people's scripts may be blocked without harm.
  addEventListener("securitypolicyviolation", ({ blockedURI, effectiveDirective, disposition }) => {
    const isWasm = blockedURI === "wasm-eval";
    if (disposition !== "enforce" || effectiveDirective === "img-src" || !(isWasm || blockedURI.includes("BUILD/"))) return;
    failed = false;
    fail(`This site's Content-Security-Policy blocks it: its ${effectiveDirective} must allow ${isWasm ? "'wasm-unsafe-eval'" : "'self'"}.`);
  });

  /**
   * Has the service worker keep these files of `assets/`, or all of them. Returns the port on which it reports.
   * @param {string[] | null} assets
   */
  async function keepOffline(assets) {
    const registration = await offline;
    // After an update of the site, the newest is the one for this page's build.
    const worker = registration?.installing ?? registration?.waiting ?? registration?.active;
    const { port1, port2 } = new MessageChannel();
    worker?.postMessage(assets, [port2]);
    return worker && port1;
  }

  async function keepAllOffline() {
    const say = (/** @type {string} */ notice) => window.backstepFiles.announce({ notice });
    const port = await keepOffline(null);
    if (!port) return say("this browser keeps nothing for offline use here. That needs HTTPS, and a window that is not private");
    port.onmessage = ({ data: { done, failed, total } }) => {
      const isOver = done + failed === total;
      element("keeping").textContent = isOver ? "" : `Keeping for offline use: ${done} of ${total} files`;
      if (!isOver) return;
      if (failed) say(`${failed} of ${total} files could not be kept for offline use. Check the network and the free storage, and try again`);
      else say("the page, its lessons, and every built-in set and shipped model now work without a network");
    };
  }

  function limitCanvas() {
    // One pixel is spared, since the browser rounds each edge.
    const limit = `${Math.floor((longestSide - 1) / devicePixelRatio)}px`;
    for (const id of ["screen", "mirror"]) Object.assign(element(id).style, { maxWidth: limit, maxHeight: limit });
  }

  // Zooming, or moving to another monitor, changes the ratio.
  (function followPixelRatio() {
    limitCanvas();
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", followPixelRatio, { once: true });
  })();

  // A link pasted over this one changes only the fragment. The run that is open has been autosaved.
  addEventListener("hashchange", () => location.reload());
  addEventListener("beforeunload", (event) => status.unsaved && event.preventDefault());

  window.backstep = {
    status: () => ({ ...status, busy: status.busy || (queue.length > 0 && status.ready) }),
    send(name) {
      if (!COMMANDS.includes(name)) throw new RangeError(`there is no command ${name}; there are ${COMMANDS.join(", ")}`);
      queue.push(name);
      wake();
    },
  };

  window.backstepHost = {
    module: "",
    parameter: (name) => new URLSearchParams(name === "s" || name === "h" ? location.hash.slice(1) : location.search).get(name) ?? undefined,
    prefersReducedMotion: () => matchMedia("(prefers-reduced-motion: reduce)").matches,
    newCanvas() {
      const canvas = Object.assign(document.createElement("canvas"), { id: "screen" });
      // eframe takes the focus as it starts, even from a page that has this one in a frame.
      element("display").inert = true;
      element("screen").replaceWith(canvas);
      canvasLost = new Promise((resolve) => canvas.addEventListener("webglcontextlost", () => resolve(null)));
      return canvas;
    },
    fitCanvas() {
      const canvas = /** @type {HTMLCanvasElement} */ (element("screen"));
      const gl = /** @type {WebGLRenderingContext} */ (canvas.getContext("webgl2") ?? canvas.getContext("webgl"));
      longestSide = gl.getParameter(gl.MAX_TEXTURE_SIZE);
      limitCanvas();
      const renderer = gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER;
      return /swiftshader|llvmpipe|software|basic render/i.test(gl.getParameter(renderer));
    },
    canvasLost: () => canvasLost,
    fail,
    progress(current, total) {
      element("progress").setAttribute("value", String(Math.min(1, current / total)));
    },
    note(id, text) {
      element(id).textContent = text;
    },
    keepOffline: (asset) => keepOffline([asset]),
    keepAllOffline,
    started(repaint) {
      wake = repaint;
      element("display").inert = false;
      // Tab goes through the mirror instead.
      for (const part of element("display").children) part.setAttribute("tabindex", "-1");
      Object.assign(element("screen"), { role: "img", ariaLabel: "The screen, whose parts follow" });
      element("cover").hidden = !failed;
    },
    repaint: () => wake(),
    nextCommand: () => queue.shift(),
    publish(newStatus, newDiagnostics) {
      status = JSON.parse(newStatus);
      diagnostics = newDiagnostics;
      keepAwake(status.training === true);
      // Not sooner, so that its downloads do not hold up the first picture.
      if (status.ready) registerOffline();
    },
    diagnostics: () => JSON.parse(diagnostics),
  };
})();
