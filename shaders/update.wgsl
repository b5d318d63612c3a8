// The optimiser's step and the weight average, for all parameters at once. The first ORTHOGONAL
// vectors follow Muon's direction and the rest Adam's. A halted run goes back to the weights
// before its last update, which are the last that gave a sound loss.
{% include "prelude.wgsl" %}
{% include "verdict.wgsl" %}
{% for name in ["gradient", "direction", "weights", "average", "first", "second", "undo"] if bind[name] %}
{{ bind[name] }}: array<vec4f>;
{% endfor %}

const LEN = {{ len // 4 }}u;
const ORTHOGONAL = {{ orthogonal // 4 }}u;

fn direction_of(at: u32) -> vec4f {
    {% if bind.direction %}
    if at < ORTHOGONAL { return direction[at]; }
    {% endif %}
    let g = gradient[at] * verdict.gradient_scale;
    let m = {{ beta_1 }} * first[at] + (1.0 - {{ beta_1 }}) * g;
    let v = {{ beta_2 }} * second[at] + (1.0 - {{ beta_2 }}) * g * g;
    first[at] = m;
    second[at] = v;
    return m * uniforms.training.first_correction / (sqrt(v * uniforms.training.second_correction) + {{ epsilon }});
}

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    if at >= LEN { return; }
    if verdict.halted != 0.0 {
        weights[at] = undo[at];
        average[at] = undo[LEN + at];
        return;
    }
    let old = weights[at];
    let old_average = average[at];
    undo[at] = old;
    undo[LEN + at] = old_average;
    let updated = old - uniforms.training.rate * direction_of(at);
    weights[at] = updated;
    average[at] = old_average + uniforms.training.average_share * (updated - old_average);
}
