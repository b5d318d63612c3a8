// The gradient's squared length.
{% include "prelude.wgsl" %}
{% include "shares.wgsl" %}
{{ bind.x }}: array<vec4f>;

fn run(group: u32, lane: u32) {
    let thread = group * WORKGROUP + lane;
    var sum = vec4f();
    for (var at = thread; at < {{ len // 4 }}u; at += {{ threads }}u) {
        let value = x[at];
        sum += value * value;
    }
    leave_share(thread, vec2f(dot(sum, vec4f(1.0)), 0.0));
}
