// The worker that holds the lab. Its messages are bytes, apart from those about the blob store.
(() => {
  /** @type {Worker | undefined} */
  let worker;

  window.backstepLab = {
    start(loader, module, onEvent, onLoss) {
      worker?.terminate();
      const own = new Worker("BUILD/worker.js", { type: "module" });
      worker = own;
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
        // A worker that dies says nothing, but it lets go of its lock.
        else navigator.locks.request(data.lock, () => lose("it ended without a word"));
      };
      own.postMessage({ loader, module });
    },
    post: (bytes) => worker?.postMessage(bytes, [bytes.buffer]),
  };
})();
