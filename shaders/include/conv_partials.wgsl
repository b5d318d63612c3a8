// The weight gradient is split over pixels. Each split writes its own copy of the gradient, with
// the bias's as one more row, and sum_splits.wgsl adds them in a fixed order.
{{ bind.partials }}: array<vec4f>;

const BIAS_ROW = 4u * TAPS * INPUTS;

fn store_partial(split: u32, row: u32, output: u32, sum: vec4f) {
    partials[(split * (BIAS_ROW + 1u) + row) * OUTPUTS + output] = sum;
}
