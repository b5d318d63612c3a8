// wgpu only has `createComputePipeline`, which holds up the browser's GPU process and the page's drawing with it.
// So wgpu is handed a placeholder, and the pipeline compiles in the background.
import { wrapMethod } from "./gpu-quirks.js";

/**
 * @param {(done: number, total: number) => void} onProgress Counts from the last time that all were done.
 * @returns {() => Promise<unknown>} Waits for the pipelines made so far.
 */
export function compileInBackground(onProgress) {
  /** @type {Set<Promise<void>>} */
  const compiling = new Set();
  let total = 0;

  /** @param {Promise<unknown>} compilation */
  function count(compilation) {
    const settle = () => {
      compiling.delete(counted);
      onProgress(total - compiling.size, total);
    };
    const counted = compilation.then(settle, settle);
    total = compiling.size === 0 ? 1 : total + 1;
    compiling.add(counted);
    onProgress(total - compiling.size, total);
  }

  wrapMethod(GPUDevice, "createComputePipeline", /** @this {GPUDevice} */ function (create, descriptor) {
    /** @type {GPUComputePipeline | undefined} */
    let pipeline;
    count(this.createComputePipelineAsync(descriptor).then((compiled) => (pipeline ??= compiled)));
    // One that is not ready is made now. One that failed is too, so that wgpu hears of its error in the usual way.
    return { pipeline: () => (pipeline ??= create(descriptor)) };
  });

  wrapMethod(GPUComputePassEncoder, "setPipeline", (set, placeholder) => set(placeholder.pipeline()));

  return () => Promise.all(compiling);
}
