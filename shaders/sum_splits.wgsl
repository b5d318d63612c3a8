// Adds the splits of several layers' weight gradients, in a fixed order so that runs repeat exactly.
{% include "prelude.wgsl" %}

// Mirrors `SplitLayer` in src/compute/gpu/lowering.rs, where each field is described.
struct SplitLayer {
    groups: u32,
    splits: u32,
    split_len: u32,
    first_partial: u32,
    weights: u32,
    first_weight: u32,
    biases: u32,
    @size(228) first_bias: u32,
}

{{ bind.layers }}: array<SplitLayer>;
{% for name in ["partials", "d_weight", "d_bias"] if bind[name] %}
{{ bind[name] }}: array<vec4f>;
{% endfor %}

fn run(group: u32, lane: u32) {
    var number = 0u;
    var own_group = group;
    for (; number + 1u < arrayLength(&layers) && own_group >= layers[number].groups; number++) {
        own_group -= layers[number].groups;
    }
    let layer = layers[number];
    let at = own_group * WORKGROUP + lane;
    if at >= layer.weights + layer.biases { return; }
    var sum = vec4f();
    for (var split = 0u; split < layer.splits; split++) {
        sum += partials[layer.first_partial + split * layer.split_len + at];
    }
    if at < layer.weights {
        d_weight[layer.first_weight + at] = sum;
    } else {
        {{ "d_bias" if bind.d_bias else "d_weight" }}[layer.first_bias + at - layer.weights] = sum;
    }
}
