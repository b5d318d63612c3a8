// The worker that holds the lab. Its messages are bytes, apart from those about the blob store, assets and the GPU.
(() => {
  /** How long the GPU may answer nothing at all: no read, and no compiled pipeline. */
  const PATIENCE_SECONDS = 30;
  /** A worker that is silent too may only be reading a large file, so it is given this many times as long. */
  const SILENT_WORKER_FACTOR = 4;
  const host = window.backstepHost;

  let stop = () => {};
  /** @type {Worker | undefined} */
  let worker;

  /**
   * It counts ticks and not the time of day, so a computer's sleep is no stall.
   * @param {() => void} onStall
   */
  function startWatchdog(onStall) {
    let last = { waiting: false, answers: 0 };
    let heard = false;
    let seconds = 0;
    const timer = setInterval(() => {
      if (last.waiting) seconds += heard ? 1 : 1 / SILENT_WORKER_FACTOR;
      heard = false;
      if (seconds >= PATIENCE_SECONDS) onStall();
    }, 1000);
    return {
      /** @param {GpuWaits} waits */
      hear(waits) {
        if (waits.answers !== last.answers) seconds = 0;
        last = waits;
        heard = true;
      },
      stop: () => clearInterval(timer),
    };
  }

  /**
   * @param {number} done
   * @param {number} total
   */
  const showCompiling = (done, total) => host.note("compiling", done < total ? `Compiling shaders: ${done} of ${total}` : "");

  window.backstepLab = {
    start(loader, module, onEvent, onLoss, onStall) {
      stop();
      const own = new Worker("BUILD/worker.js", { type: "module" });
      worker = own;
      const watchdog = startWatchdog(() => {
        stop();
        onStall(PATIENCE_SECONDS);
      });
      stop = () => {
        worker = undefined;
        own.terminate();
        watchdog.stop();
        showCompiling(0, 0);
      };
      /** @param {string} cause */
      const lose = (cause) => own === worker && onLoss(cause);
      own.onerror = (event) => {
        event.preventDefault();
        lose(event.message ?? "its script could not be loaded");
      };
      own.onmessage = ({ data }) => {
        const { blobs } = window.backstepFiles;
        if (own !== worker) return;
        if (data instanceof Uint8Array) onEvent(data);
        else if (data.store) blobs.set(data.store, data.blob);
        else if (data.fetch) data.port.postMessage(blobs.get(data.fetch));
        else if (data.asset) host.keepOffline(data.asset);
        else if (data.waits) watchdog.hear(data.waits);
        else if (data.compiling) showCompiling(data.compiling.done, data.compiling.total);
        // A worker that dies says nothing, but it lets go of its lock.
        else navigator.locks.request(data.lock, () => lose("it ended without a word")).catch(() => {});
      };
      own.postMessage({ loader, module });
    },
    post: (bytes) => worker?.postMessage(bytes, [bytes.buffer]),
  };
})();
