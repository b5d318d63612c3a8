// From G = X^T X, the Gram matrix of X / |X| and the factor I / |X|. One thread a row.
{% include "prelude.wgsl" %}
{{ bind.x }}: array<f32>;
{{ bind.gram }}: array<f32>;
{{ bind.factor }}: array<f32>;

const RANK = {{ rank }}u;

fn run(group: u32, lane: u32) {
    let thread = group * WORKGROUP + lane;
    if thread >= {{ batch }}u * RANK { return; }
    let first = thread / RANK * RANK * RANK;
    var trace = 0.0;
    for (var i = 0u; i < RANK; i++) { trace += x[first + i * (RANK + 1u)]; }
    let scale = 1.0 / (sqrt(trace) + {{ epsilon }});
    for (var i = 0u; i < RANK; i++) {
        // The matrices are symmetric, so columns serve as rows and the accesses coalesce.
        let at = first + i * RANK + thread % RANK;
        gram[at] = x[at] * scale * scale;
        factor[at] = select(0.0, scale, i == thread % RANK);
    }
}
