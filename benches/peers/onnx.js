// ONNX Runtime Web on the paper's network, which paper.py exports. ../speed.mjs runs it.
const LEAST_MS = 8000;

/** Milliseconds for a call on one image, after the first. */
export async function measure({ backend }) {
  const runtime = await import(`/onnxruntime-web/dist/ort.${backend}.min.mjs`);
  runtime.env.wasm.numThreads = navigator.hardwareConcurrency;
  const session = await runtime.InferenceSession.create("/paper.onnx", { executionProviders: [backend] });
  const pixels = new Float32Array(3 * 32 * 32).map((_, at) => Math.sin(at));
  const inputs = { sample: new runtime.Tensor(pixels, [1, 3, 32, 32]), timestep: new runtime.Tensor(Float32Array.of(500)) };
  const ends = [];
  do {
    await session.run(inputs);
    ends.push(performance.now());
  } while (ends.at(-1) - ends[0] < LEAST_MS);
  return (ends.at(-1) - ends[0]) / (ends.length - 1);
}
