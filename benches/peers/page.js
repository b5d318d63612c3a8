// The browser peers, run by ../speed.mjs. At one batch size, every peer trains on the same fixed batch
// from the same weights with the same Adam, so their losses can be compared step for step.
const RATE = 1e-3;
const TIMED_MS = 12000;

/**
 * Weights and a batch as { shape, data }. Images are NHWC and kernels HWIO.
 * No layer starts at zero here, so that the second loss already depends on every gradient.
 */
function problem({ network, n }) {
  let seed = 1;
  const uniform = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const size = (shape) => shape.reduce((a, b) => a * b);
  const fill = (shape, f) => ({ shape, data: Float32Array.from({ length: size(shape) }, (_, i) => f(i)) });
  const weights = {};
  const layer = (name, shape) => {
    const bound = 1 / Math.sqrt(size(shape.slice(0, -1)));
    weights[name] = fill(shape, () => bound * (2 * uniform() - 1));
    weights[`${name}Bias`] = fill(shape.slice(-1), () => 0);
  };
  const shape = network === "image" ? [n, 28, 28, 1] : [n, 2];
  const batch = { x: fill(shape, normal), t: fill([n, 1], (i) => Math.ceil(((i + 0.5) / n) * 1000)) };
  batch.v = fill(shape, (i) => 0.7 * (normal() - batch.x.data[i]));
  batch.timeFrequencies = fill([1, 16], (i) => 10000 ** (-i / 16));
  if (network === "point") {
    batch.frequencies = fill([2, 15], () => 4 * normal());
    [[64, 128], [128, 128], [128, 128], [128, 2]].forEach((shape, i) => layer(`dense${i}`, shape));
  } else {
    batch.oneHot = fill([n, 11], (i) => Number(i % 11 === Math.floor(i / 11) % 10));
    weights.classes = fill([11, 64], normal);
    layer("time", [32, 64]);
    layer("stem", [3, 3, 4, 32]);
    [32, 64, 64, 32].forEach((c, i) => {
      layer(`first${i}`, [3, 3, c, c]);
      layer(`gain${i}`, [64, c]);
      layer(`shift${i}`, [64, c]);
      layer(`last${i}`, [3, 3, c, c]);
    });
    layer("down", [1, 1, 128, 64]);
    layer("up", [1, 1, 64, 128]);
    layer("head", [3, 3, 32, 4]);
  }
  return { weights, batch };
}

const mapValues = (object, f) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, f(v, k)]));

const script = (src) =>
  new Promise((onload, onerror) => document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })));

// Each library returns train(steps): run that many steps, wait for the weights, return the last loss.

async function tfjs({ backend, network, n, tuned }, { weights, batch }) {
  await script("/@tensorflow/tfjs/dist/tf.es2017.min.js");
  if (backend !== "cpu") await script(`/@tensorflow/tfjs-backend-${backend}/dist/tf-backend-${backend}.es2017.min.js`);
  const { tf } = window;
  if (backend === "wasm") {
    tf.wasm.setWasmPaths("/@tensorflow/tfjs-backend-wasm/dist/");
    tf.wasm.setThreadsCount(navigator.hardwareConcurrency);
  }
  if (!(await tf.setBackend(backend))) throw Error(`no ${backend} backend`);
  const w = mapValues(weights, ({ data, shape }) => tf.variable(tf.tensor(data, shape)));
  const b = mapValues(batch, ({ data, shape }) => tf.tensor(data, shape));

  // Tuned: the weight gradient is a matrix product, in place of the library's kernel (which wasm lacks).
  const convolveTuned = tf.customGrad((x, kernel, save) => {
    save([x, kernel]);
    const gradFunc = (dy, [x, kernel]) => {
      const k = kernel.shape[0];
      const edge = [k >> 1, k >> 1];
      const padded = x.pad([[0, 0], edge, edge, [0, 0]]);
      const taps = Array.from({ length: k * k }, (_, i) => padded.slice([0, Math.floor(i / k), i % k, 0], x.shape));
      const columns = tf.concat(taps, 3).reshape([-1, k * k * x.shape[3]]);
      return [
        tf.conv2d(dy, kernel.reverse([0, 1]).transpose([0, 1, 3, 2]), 1, "same"),
        tf.matMul(columns.transpose(), dy.reshape([-1, dy.shape[3]])).reshape(kernel.shape),
      ];
    };
    return { value: tf.conv2d(x, kernel, 1, "same"), gradFunc };
  });
  // Tuned: transpose first, because wasm's fast matrix product takes no transposed operand.
  const multiplyTuned = tf.customGrad((x, matrix, save) => {
    save([x, matrix]);
    return { value: x.matMul(matrix), gradFunc: (dy, [x, matrix]) => [dy.matMul(matrix.transpose()), x.transpose().matMul(dy)] };
  });
  const convolve = tuned ? convolveTuned : (x, kernel) => tf.conv2d(x, kernel, 1, "same");
  const multiply = tuned ? multiplyTuned : tf.matMul;

  const silu = (x) => x.mul(x.sigmoid());
  const pairs = (a) => tf.concat([a.sin(), a.cos()], 1);
  const dense = (x, name) => multiply(x, w[name]).add(w[`${name}Bias`]);
  const conv = (x, name) => convolve(x, w[name]).add(w[`${name}Bias`]);
  const fold = (x, [, s, , c] = x.shape) =>
    x.reshape([(n * s) / 2, 2, s / 2, 2 * c]).transpose([0, 2, 1, 3]).reshape([n, s / 2, s / 2, 4 * c]);
  const unfold = (x, [, s, , c] = x.shape) =>
    x.reshape([n * s, s, 2, c / 2]).transpose([0, 2, 1, 3]).reshape([n, 2 * s, 2 * s, c / 4]);
  const groupNorm = (x) => {
    const groups = x.reshape([n, -1, x.shape[3] / 8, 8]);
    const centred = groups.sub(groups.mean([1, 3], true));
    return centred.mul(centred.square().mean([1, 3], true).add(1e-5).rsqrt()).reshape(x.shape);
  };
  const forward = {
    point(time) {
      const input = tf.concat([b.x, pairs(b.x.matMul(b.frequencies)), time], 1);
      return dense([0, 1, 2].reduce((h, i) => silu(dense(h, `dense${i}`)), input), "dense3");
    },
    image(time) {
      const e = silu(dense(time, "time").add(b.oneHot.matMul(w.classes)));
      const block = (x, i) => {
        const gain = dense(e, `gain${i}`).reshape([n, 1, 1, -1]);
        const shift = dense(e, `shift${i}`).reshape([n, 1, 1, -1]);
        const h = conv(silu(groupNorm(x)), `first${i}`);
        return x.add(conv(silu(h.mul(gain.add(1)).add(shift)), `last${i}`));
      };
      const skip = block(conv(fold(b.x), "stem"), 0);
      const low = block(block(conv(fold(skip), "down"), 1), 2);
      return unfold(conv(silu(block(unfold(conv(low, "up")).add(skip), 3)), "head"));
    },
  }[network];

  const adam = tf.train.adam(RATE, 0.9, 0.999, 1e-8);
  const step = () => adam.minimize(() => forward(pairs(b.t.mul(b.timeFrequencies))).sub(b.v).square().mean(), true);
  return async (steps) => {
    for (let i = 1; i < steps; i++) tf.tidy(() => void step());
    const loss = tf.tidy(step);
    const [value] = await loss.data();
    await tf.backend().queue?.onSubmittedWorkDone();
    loss.dispose();
    return value;
  };
}

async function jaxjs({ backend, network, n, tuned }, { weights, batch }) {
  const jax = await import("/@jax-js/jax/dist/index.js");
  const { numpy: np, nn, lax, tree } = jax;
  if (!(await jax.init(backend)).includes(backend)) throw Error(`no ${backend} backend`);
  jax.defaultDevice(backend);
  const upload = (order) => ({ data, shape }) =>
    shape.length === 4 ? np.array(data, { shape }).transpose(order) : np.array(data, { shape });

  // Tuned: a convolution is a matrix product of patches and an HWIO kernel.
  const convolveTuned = (x, kernel) => {
    const [k, , c, outputs] = kernel.shape;
    const s = x.shape[2];
    const edge = [k >> 1, k >> 1];
    const padded = np.pad(x.transpose([0, 2, 3, 1]), [[0, 0], edge, edge, [0, 0]]);
    const span = (from) => [from, from + s];
    const taps = Array.from({ length: k * k }, (_, i) => padded.ref.slice([], span(Math.floor(i / k)), span(i % k)));
    padded.dispose();
    const product = np.matmul(np.concatenate(taps, 3).reshape([-1, k * k * c]), kernel.reshape([-1, outputs]));
    return product.reshape([n, s, s, outputs]).transpose([0, 3, 1, 2]);
  };
  const convolve = tuned ? convolveTuned : (x, kernel) => lax.convGeneralDilated(x, kernel, [1, 1], "SAME");

  // Images are NCHW and kernels OIHW here. A call consumes its arguments; .ref keeps one.
  const loss = (w, b) => {
    const pairs = (a) => np.concatenate([np.sin(a.ref), np.cos(a)], 1);
    const dense = (x, name) => np.matmul(x, w[name]).add(w[`${name}Bias`]);
    const conv = (x, name) => convolve(x, w[name]).add(w[`${name}Bias`].reshape([-1, 1, 1]));
    const fold = (x, [, c, s] = x.shape) =>
      x.reshape([n, c, s / 2, 2, s / 2, 2]).transpose([0, 3, 5, 1, 2, 4]).reshape([n, 4 * c, s / 2, s / 2]);
    const unfold = (x, [, c, s] = x.shape) =>
      x.reshape([n, 2, 2, c / 4, s, s]).transpose([0, 3, 4, 1, 5, 2]).reshape([n, c / 4, 2 * s, 2 * s]);
    const groupNorm = (x, shape = x.shape) => nn.standardize(x.reshape([n, shape[1] / 8, -1])).reshape(shape);
    const forward = {
      point(time) {
        const input = np.concatenate([b.x.ref, pairs(np.matmul(b.x, b.frequencies)), time], 1);
        return dense([0, 1, 2].reduce((h, i) => nn.silu(dense(h, `dense${i}`)), input), "dense3");
      },
      image(time) {
        const e = nn.silu(dense(time, "time").add(np.matmul(b.oneHot, w.classes)));
        const block = (x, i) => {
          const gain = dense(e.ref, `gain${i}`).reshape([n, -1, 1, 1]);
          const shift = dense(e.ref, `shift${i}`).reshape([n, -1, 1, 1]);
          const h = conv(nn.silu(groupNorm(x.ref)), `first${i}`);
          return x.add(conv(nn.silu(h.mul(gain.add(1)).add(shift)), `last${i}`));
        };
        const skip = block(conv(fold(b.x), "stem"), 0);
        const low = block(block(conv(fold(skip.ref), "down"), 1), 2);
        const top = block(unfold(conv(low, "up")).add(skip), 3);
        e.dispose();
        return unfold(conv(nn.silu(top), "head"));
      },
    }[network];
    return np.square(forward(pairs(b.t.mul(b.timeFrequencies))).sub(b.v)).mean();
  };

  const step = jax.jit(({ w, m, v }, b, correction1, correction2) => {
    const [value, g] = jax.valueAndGrad(loss)(tree.ref(w), b);
    m = mapValues(m, (x, k) => x.mul(0.9).add(g[k].ref.mul(0.1)));
    v = mapValues(v, (x, k) => x.mul(0.999).add(np.square(g[k]).mul(0.001)));
    w = mapValues(w, (x, k) => x.sub(m[k].ref.mul(correction1.ref).div(np.sqrt(v[k].ref.mul(correction2.ref)).add(1e-8))));
    tree.dispose([correction1, correction2]);
    return [value, { w, m, v }];
  });
  const b = mapValues(batch, upload([0, 3, 1, 2]));
  const w = mapValues(weights, upload(tuned ? [0, 1, 2, 3] : [3, 2, 0, 1]));
  const zeros = () => mapValues(w, (x) => np.zeros(x.shape));
  let state = { w, m: zeros(), v: zeros() };
  let count = 0;
  return async (steps) => {
    let value;
    for (let i = 0; i < steps; i++) {
      value?.dispose();
      count++;
      const corrections = [RATE / (1 - 0.9 ** count), 1 / (1 - 0.999 ** count)].map((x) => np.array(x));
      [value, state] = step(state, tree.ref(b), ...corrections);
    }
    await jax.blockUntilReady(state);
    const [result] = await value.data();
    if (backend === "webgpu") await jax.getWebGPUDevice().queue.onSubmittedWorkDone();
    return result;
  };
}

export async function measure(job) {
  const start = problem(job);
  const train = await { tfjs, jaxjs }[job.library](job, start);
  const timed = async (steps) => {
    const before = performance.now();
    return { loss: await train(steps), ms: performance.now() - before };
  };
  // Two steps of warm-up; then windows of about a second, each ending in one wait for the device.
  const warmUp = [await timed(1), await timed(1)];
  const steps = Math.ceil(1000 / warmUp[1].ms);
  const windows = [];
  for (const end = performance.now() + TIMED_MS; performance.now() < end; ) windows.push(await timed(steps));

  const rates = windows.map(({ ms }) => Number(((1000 * steps * job.n) / ms).toPrecision(3))).sort((a, b) => a - b);
  const losses = [...warmUp, windows.at(-1)].map(({ loss }) => Number(loss.toPrecision(6)));
  if (!(losses[2] < losses[0])) throw Error(`the loss did not fall: ${losses}`);
  return {
    parameters: Object.values(start.weights).reduce((sum, { data }) => sum + data.length, 0),
    batch: job.n,
    samples_per_s: rates[rates.length >> 1],
    range: [rates[0], rates.at(-1)],
    timed_steps: steps * windows.length,
    first_step_s: Math.round(warmUp[0].ms / 100) / 10,
    losses_first_second_last: losses,
  };
}
