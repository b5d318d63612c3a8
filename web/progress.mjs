// Trunk calls these while it downloads and starts the WebAssembly module.
export default () => ({
  /** @param {{current: number, total: number}} download */
  onProgress: ({ current, total }) => window.backstepHost.progress(current, total),
  /** @param {unknown} error */
  onFailure: (error) =>
    window.backstepHost.fail(`Its WebAssembly module, which needs SIMD support, did not load: ${String(error)}`),
});
