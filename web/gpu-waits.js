// Tells the page's watchdog, in `lab.js`, whether the worker is waiting for the GPU.
import { wrapMethod } from "./gpu-quirks.js";

const REPORT_INTERVAL_MS = 1000;

/** @param {(waits: GpuWaits) => void} report Called when a wait begins, and then each second until none is left. */
export function reportWaits(report) {
  let unanswered = 0;
  let answers = 0;
  let reporting = false;

  function reportNow() {
    reporting = unanswered > 0;
    report({ waiting: reporting, answers });
    if (reporting) setTimeout(reportNow, REPORT_INTERVAL_MS);
  }

  /** @type {Parameters<typeof wrapMethod>[2]} */
  async function counted(ask, ...args) {
    unanswered += 1;
    if (!reporting) reportNow();
    try {
      return await ask(...args);
    } finally {
      unanswered -= 1;
      answers += 1;
    }
  }

  wrapMethod(GPU, "requestAdapter", counted);
  wrapMethod(GPUAdapter, "requestDevice", counted);
  wrapMethod(GPUDevice, "createComputePipelineAsync", counted);
  wrapMethod(GPUDevice, "popErrorScope", counted);
  wrapMethod(GPUBuffer, "mapAsync", counted);
}
