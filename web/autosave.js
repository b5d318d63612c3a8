// Autosaves in IndexedDB. Each visit writes a slot of its own, so no tab and no link overwrites
// another's work. `docs/formats.md` describes the records.
(() => {
  const FORMAT = 1;
  const LOCK = "backstep-autosave-";
  /** A database that neither opens nor fails must not keep the page from starting. */
  const OPEN_TIMEOUT_MS = 3000;

  const ownSlot = `${Date.now()}-${Math.random().toString(36).slice(2)}`;
  const files = window.backstepFiles;
  /** The blob store's key for the data in our slot, "" for none, or undefined if the slot is empty. @type {string | undefined} */
  let storedData;
  let failureReported = false;
  navigator.locks?.request(LOCK + ownSlot, () => new Promise(() => {})).catch(() => {});

  /**
   * @template T
   * @param {IDBRequest<T>} request
   * @returns {Promise<T>}
   */
  const result = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });

  const database = (async () => {
    const request = indexedDB.open("backstep", 1);
    request.onupgradeneeded = () => ["runs", "data"].forEach((name) => request.result.createObjectStore(name));
    return result(request);
  })();

  /**
   * All of `work` takes effect, or none of it.
   * @template T
   * @param {IDBTransactionMode} mode
   * @param {(runs: IDBObjectStore, data: IDBObjectStore) => T | Promise<T>} work
   */
  async function transact(mode, work) {
    const transaction = (await database).transaction(["runs", "data"], mode);
    const ended = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const [value] = await Promise.all([work(transaction.objectStore("runs"), transaction.objectStore("data")), ended]);
    return value;
  }

  /** @param {Error | null} error */
  function reportFailure(error) {
    const cause = error?.name === "QuotaExceededError" ? "is full" : `is not available (${error?.message})`;
    if (!failureReported) files.announce({ notice: `autosave is off: this browser's storage ${cause}. Use Save to keep your work` });
    failureReported = true;
  }

  /** @param {{slot: string, about: object}} record */
  const described = ({ slot, about }) => ({ ...about, slot });

  async function list() {
    const records = await transact("readonly", (runs) => result(runs.getAll()));
    const { held = [] } = (await navigator.locks?.query()) ?? {};
    return records
      .filter(({ format, slot }) => format === FORMAT && !held.some(({ name }) => name === LOCK + slot))
      .sort((a, b) => b.time - a.time)
      .map((record) => JSON.stringify(described(record)));
  }

  /** @param {string} slot */
  async function restore(slot) {
    const [record, data] = await transact("readonly", (...stores) => Promise.all(stores.map((store) => result(store.get(slot)))));
    if (!record) throw Error("another tab has restored or deleted it");
    // Copies, since the record goes once its run has been saved again.
    const copy = async (/** @type {string} */ name, /** @type {Blob} */ blob) => files.add(name, new Blob([await blob.arrayBuffer()]));
    const inputs = [copy("model.safetensors", record.model), ...(data ? [copy("data.safetensors", data)] : [])];
    files.announce({ restored: [described(record), await Promise.all(inputs)] });
  }

  window.backstepAutosave = {
    list: () => Promise.race([list().catch(() => []), new Promise((resolve) => setTimeout(resolve, OPEN_TIMEOUT_MS, []))]),
    store(run, modelKey, dataKey = "") {
      const { slot: replaced, ...about } = JSON.parse(run);
      const model = files.blobs.get(modelKey);
      const ownData = files.blobs.get(dataKey);
      const dataChanged = dataKey !== storedData;
      storedData = dataKey;
      transact("readwrite", async (runs, data) => {
        if (dataChanged) data.delete(ownSlot);
        if (ownData && !(await result(data.count(ownSlot)))) data.put(ownData, ownSlot);
        runs.put({ format: FORMAT, slot: ownSlot, time: Date.now(), about, model }, ownSlot);
        [runs, data].forEach((store) => store.delete(replaced));
      }).catch((error) => {
        storedData = "unknown";
        reportFailure(error);
      });
    },
    restore: (slot) => restore(slot).catch((error) => files.announce({ notice: `that run could not be restored: ${error.message}` })),
    discard(slot) {
      if (!slot && storedData === undefined) return;
      if (!slot) storedData = undefined;
      transact("readwrite", (...stores) => stores.forEach((store) => store.delete(slot ?? ownSlot))).catch(reportFailure);
    },
  };
})();
