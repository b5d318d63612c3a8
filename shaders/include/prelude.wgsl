// Every kernel starts with this and defines `run`. Kernels are Jinja templates, so that shapes are
// baked in and accumulators are written out. `bind.x` declares operand x, if the op has one.

// Mirrors `Uniforms` in src/compute/uniforms.rs.
struct Uniforms {
    items: u32,
    first_item: u32,
    seed: u32,
    purpose: u32,
    counter: u32,
    t: u32,
    timesteps: u32,
    data_count: u32,
    stratified: u32,
    no_class: u32,
    label_dropout: f32,
    error_limit: f32,
    gradient_limit: f32,
    rate: f32,
    first_correction: f32,
    second_correction: f32,
    average_share: f32,
    guidance: f32,
    estimate_from_x: f32,
    estimate_from_output: f32,
    clip: u32,
    mean_from_x: f32,
    mean_from_estimate: f32,
    mean_from_previous: f32,
    sigma: f32,
    signal: f32,
    spread: f32,
    target_signal: f32,
    target_spread: f32,
    log_variance_gap: f32,
    variance_share: f32,
    variance_weight: f32,
}

@group(0) @binding(0) var<uniform> uniforms: Uniforms;

const WORKGROUP = {{ workgroup }}u;

// Workgroups are numbered over two dimensions, since one holds only 65,535.
@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    run(id.y * grid.x + id.x, lane);
}
