// The epilogue on its own: SiLU, its derivative, or a sum.
{% include "prelude.wgsl" %}
{% include "epilogue.wgsl" %}
{{ bind.x }}: array<vec4f>;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    if at < uniforms.items * {{ len // 4 }}u { finish(at, x[at]); }
}
