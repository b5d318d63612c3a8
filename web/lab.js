// The worker that holds the lab. Its messages are bytes, apart from those about the desk's shelf.
(() => {
  /** @type {Worker | undefined} */
  let worker;

  window.backstepLab = {
    start(loader, module, onEvent, onLoss) {
      worker?.terminate();
      const own = (worker = new Worker("BUILD/worker.js", { type: "module" }));
      /** @param {string} cause */
      const lose = (cause) => own === worker && onLoss(cause);
      own.onerror = (event) => {
        event.preventDefault();
        lose(event.message ?? "its script could not be loaded");
      };
      own.onmessage = ({ data }) => {
        const { shelf } = window.backstepDesk;
        if (own !== worker) return;
        if (data instanceof Uint8Array) onEvent(data);
        else if (data.keep) shelf.set(data.keep, data.blob);
        else if (data.fetch) data.port.postMessage(shelf.get(data.fetch));
        // A worker that dies says nothing, but it lets go of its lock.
        else navigator.locks.request(data.lock, () => lose("it ended without a word"));
      };
      own.postMessage({ loader, module });
    },
    post: (bytes) => worker?.postMessage(bytes, [bytes.buffer]),
  };
})();
