// Every kernel starts with this and defines `run`. Kernels are Jinja templates, so that shapes are
// baked in and accumulators are written out. `bind.x` declares operand x, if the op has one.

{% include "uniforms.wgsl" %}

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
