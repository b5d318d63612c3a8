// The page around the WebAssembly module: its loading and failure cover, its canvas, and
// `window.backstep`. This runs first, so that commands can queue before the module arrives.
(() => {
  const COMMANDS = ["train", "pause", "reset", "sample", "next", "previous", "bench"];
  /** @param {string} id */
  const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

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
  let loseCanvas = () => {};

  /** @type {(() => void) | null} */
  let releaseLock = null;
  /**
   * Chrome freezes a busy hidden tab unless it holds a lock. Locks need HTTPS or localhost.
   * @param {boolean} wanted
   */
  function keepAwake(wanted) {
    if (wanted && !releaseLock) {
      const held = new Promise((release) => (releaseLock = () => release(null)));
      navigator.locks?.request("backstep-training", { mode: "shared" }, () => held);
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

  function limitCanvas() {
    // One pixel is spared, since the browser rounds each edge.
    const limit = `${Math.floor((longestSide - 1) / devicePixelRatio)}px`;
    Object.assign(element("screen").style, { maxWidth: limit, maxHeight: limit });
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
      element("screen").replaceWith(canvas);
      canvasLost = new Promise((resolve) => (loseCanvas = () => resolve(null)));
      canvas.addEventListener("webglcontextlost", loseCanvas);
      return canvas;
    },
    limitCanvas(side) {
      longestSide = side;
      limitCanvas();
    },
    canvasLost: () => canvasLost,
    loseCanvas: () => loseCanvas(),
    fail,
    progress(current, total) {
      element("progress").setAttribute("value", String(Math.min(1, current / total)));
    },
    note(id, text) {
      element(id).textContent = text;
    },
    async keepOffline(asset) {
      const registration = await offline;
      // After an update of the site, the newest is the one for this page's build.
      (registration?.installing ?? registration?.waiting ?? registration?.active)?.postMessage([asset]);
    },
    started(repaint) {
      wake = repaint;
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
