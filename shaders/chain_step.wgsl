// One `Transition` of any sampler (src/diffusion/sampler/plan.rs):
// guide, convert to an estimate of x_0, steer, clip, combine, and keep the masked values.
// `x` and `estimate` come in as the last step left them.
{% include "prelude.wgsl" %}
{% for name in ["output", "unconditional", "logits", "z", "known", "mask", "direct", "through", "x", "estimate"] if bind[name] %}
{{ bind[name] }}: array<vec2f>;
{% endfor %}

const PAIRS = {{ len // 2 }}u;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    if at >= uniforms.items * PAIRS { return; }
    let step = uniforms.step;
    var guided = output[at];
    {% if bind.unconditional %}
    if step.guidance != 1.0 { guided = unconditional[at] + step.guidance * (guided - unconditional[at]); }
    {% endif %}
    var x0 = step.estimate_from_x * x[at] + step.estimate_from_output * guided;
    {% if bind.through %}
    x0 += clamp(direct[at] + through[at], vec2f(-{{ largest_pull }}), vec2f({{ largest_pull }}));
    {% endif %}
    if step.clip != 0u { x0 = clamp(x0, vec2f(-1.0), vec2f(1.0)); }
    let mean = step.mean_from_x * x[at] + step.mean_from_estimate * x0 + step.mean_from_previous * estimate[at];
    var sigma = vec2f(step.sigma);
    {% if bind.logits %}
    let share = 1.0 / (1.0 + exp(-clamp(logits[at], vec2f(-60.0), vec2f(60.0))));
    sigma *= exp(0.5 * step.log_variance_gap * share);
    {% endif %}
    var next = mean + sigma * z[at];
    {% if bind.mask %}
    let kept = step.next_signal * known[at % PAIRS] + step.next_noise * z[at];
    next = select(next, kept, mask[at % PAIRS] != vec2f());
    {% endif %}
    x[at] = next;
    estimate[at] = x0;
}
