// Files in and out. The shelf holds each by a key, so that only the worker ever reads one.
(() => {
  /** @type {Map<string, Blob>} */
  const shelf = new Map();
  /** @type {string[]} */
  const arrivals = [];
  let files = 0;

  /** @param {object} arrival */
  function announce(arrival) {
    arrivals.push(JSON.stringify(arrival));
    window.backstepHost.repaint();
  }

  /** @type {Window["backstepDesk"]["shelve"]} */
  function shelve(name, blob) {
    const key = `file-${++files}`;
    shelf.set(key, blob);
    return { name, size: blob.size, contents: { Stored: key } };
  }

  /**
   * @param {FileSystemEntry} entry
   * @returns {Promise<object[]>}
   */
  async function walk(entry) {
    if (entry.isFile) {
      const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
      return [shelve(entry.fullPath.slice(1), file)];
    }
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    /** @type {object[][][]} */
    const found = [];
    // A reader gives a folder's entries a batch at a time, and then an empty batch.
    for (;;) {
      /** @type {FileSystemEntry[]} */
      const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
      if (batch.length === 0) return found.flat(2);
      found.push(await Promise.all(batch.map(walk)));
    }
  }

  /** @param {DataTransferItem} item */
  function take(item) {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? walk(entry) : file ? [shelve(file.name, file)] : [];
  }

  // These come before eframe's own listeners, which would read every file on this thread.
  for (const type of /** @type {const} */ (["dragover", "drop"])) {
    const listener = (/** @type {DragEvent} */ event) => {
      event.preventDefault();
      event.stopPropagation();
      if (type !== "drop" || !event.dataTransfer?.files.length) return;
      Promise.all(Array.from(event.dataTransfer.items, take)).then(
        (inputs) => announce({ files: inputs.flat() }),
        (error) => announce({ notice: `what was dropped could not be read (${error.message})` }),
      );
    };
    addEventListener(type, listener, true);
  }

  window.backstepDesk = {
    shelf,
    shelve,
    announce,
    nextArrival: () => arrivals.shift(),
    forget: (key) => shelf.delete(key),
    address: () => location.origin + location.pathname,
    choose(folder) {
      const input = /** @type {HTMLInputElement} */ (document.getElementById("chooser"));
      input.webkitdirectory = folder;
      input.onchange = () => {
        announce({ files: Array.from(input.files ?? [], (file) => shelve(file.webkitRelativePath || file.name, file)) });
        input.value = "";
      };
      input.click();
    },
    download(name, contents) {
      const href = URL.createObjectURL(new Blob([typeof contents === "string" ? (shelf.get(contents) ?? "") : contents]));
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    },
  };
})();
