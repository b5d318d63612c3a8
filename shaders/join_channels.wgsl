// Each pixel gets some channels of a, then some of b, and then zeros.
{% include "prelude.wgsl" %}
{% for name in ["a", "b", "y"] if bind[name] %}
{{ bind[name] }}: array<f32>;
{% endfor %}

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    let pixel = at / {{ stored }}u;
    if pixel >= uniforms.items * {{ pixels }}u { return; }
    let channel = at % {{ stored }}u;
    var value = 0.0;
    if channel < {{ a.count }}u { value = a[pixel * {{ a.stored }}u + {{ a.first }}u + channel]; }
    {% if bind.b %}
    // Unsigned wrap-around makes a's channels fail the same test as the padding.
    let later = channel - {{ a.count }}u;
    if later < {{ b.count }}u { value = b[pixel * {{ b.stored }}u + {{ b.first }}u + later]; }
    {% endif %}
    y[at] = value;
}
