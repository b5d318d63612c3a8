// Each thread's share of the gradient's squared length, for sum_shares.wgsl.
{% include "prelude.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.partials }}: array<vec2f>;

fn run(group: u32, lane: u32) {
    let thread = group * WORKGROUP + lane;
    var sum = vec4f();
    for (var at = thread; at < {{ len // 4 }}u; at += {{ threads }}u) {
        let value = x[at];
        sum += value * value;
    }
    partials[thread] = vec2f(dot(sum, vec4f(1.0)), 0.0);
}
