// Adds the splits of a weight gradient in a fixed order, so that runs repeat exactly.
{% include "prelude.wgsl" %}
{% include "conv_shape.wgsl" %}
{{ bind.partials }}: array<vec4f>;
{{ bind.d_weight }}: array<vec4f>;
{% if bind.d_bias %}
{{ bind.d_bias }}: array<vec4f>;
{% endif %}

const WEIGHTS = 4u * TAPS * INPUTS * OUTPUTS;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    if at >= WEIGHTS + OUTPUTS { return; }
    let splits = (uniforms.items * {{ units_in_item }}u + {{ units_in_split - 1 }}u) / {{ units_in_split }}u;
    var sum = vec4f();
    for (var split = 0u; split < splits; split++) {
        sum += partials[split * (WEIGHTS + OUTPUTS) + at];
    }
    if at < WEIGHTS { d_weight[at] = sum; }
    {% if bind.d_bias %}
    else { d_bias[at - WEIGHTS] = sum; }
    {% endif %}
}
