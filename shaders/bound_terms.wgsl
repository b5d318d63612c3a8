// Each item's term of the variational bound, and its gradient for a learned variance. One team an item.
{% include "prelude.wgsl" %}
{% include "team.wgsl" %}
{% include "time_row.wgsl" %}
{% for name in ["output", "logits", "clean", "noise", "d_logits"] if bind[name] %}
{{ bind[name] }}: array<f32>;
{% endfor %}
{{ bind.terms }}: array<vec4f>;

const LEN = {{ len }}u;
const ROOT_TAU = 2.5066282746310002;
const FREE_LOGIT = {{ free_logit }};
const PENALTY = {{ penalty }};

// Each term is returned with its derivative by log sigma^2. `miss` is the model's mean less the true one.

// The KL from the posterior to the model's step. `above` is the model's log variance less the posterior's.
fn step_term(miss: f32, log_variance: f32, above: f32) -> vec2f {
    let squares = miss * miss * exp(-log_variance);
    // above + e^-above - 1 cancels to nothing in f32 where the two variances nearly agree.
    let series = above * above * (0.5 - above * (1.0 / 6.0 - above * (1.0 / 24.0 - above / 120.0)));
    let mismatch = select(above + exp(-above) - 1.0, series, abs(above) < 0.1);
    return 0.5 * vec2f(mismatch + squares, above - mismatch - squares);
}

{% if pixels %}
// A standard normal's mass above z, over its density at z.
fn mills_ratio(z: f32) -> f32 {
    let u = 1.0 / (1.0 + abs(z) / sqrt(8.0));
    var fit = 0.0;
    {% for coefficient in fit %}
    fit = fit * u + {{ coefficient }};
    {% endfor %}
    let upper = 0.5 * ROOT_TAU * u * exp(fit);
    let below = min(z, 0.0);
    return select(upper, ROOT_TAU * exp(0.5 * below * below) - upper, z < 0.0);
}

// The bin's mass is taken relative to the density at its nearer edge, so that it never underflows.
fn decoder_term(pixel: f32, miss: f32, log_variance: f32) -> vec2f {
    let scale = exp(-0.5 * log_variance);
    let open = abs(pixel) > 0.999;
    let offset = select(abs(miss), -pixel * miss, open) * scale;
    let near = max(offset - scale / 255.0, -8.0);
    let far = offset + scale / 255.0;
    let fall = select(exp(min(0.5 * (near - far) * (near + far), 0.0)), 0.0, open);
    let mass = mills_ratio(near) - fall * mills_ratio(abs(far));
    return vec2f(0.5 * near * near + log(ROOT_TAU / mass), 0.5 * (far * fall - near) / mass);
}
{% else %}
fn decoder_term(point: f32, miss: f32, log_variance: f32) -> vec2f {
    let squares = miss * miss * exp(-log_variance);
    return 0.5 * vec2f(2.0 * log(ROOT_TAU) + log_variance + squares, 1.0 - squares);
}
{% endif %}

fn run(group: u32, lane: u32) {
    let member = join_team(group, lane, uniforms.items);
    let t = times[member.task];
    let row = rows[t];
    var sums = vec4f();
    for (var i = member.rank; i < LEN; i += TEAM) {
        let at = member.task * LEN + i;
        let error = output[at] - (row.target_from_clean * clean[at] + row.target_from_noise * noise[at]);
        let share = {{ "1.0 / (1.0 + exp(-clamp(logits[at], -60.0, 60.0)))" if bind.logits else "uniforms.variance_share" }};
        let above = share * row.log_variance_gap;
        var term: vec2f;
        if t == 1u {
            term = decoder_term(clean[at], row.mean_from_error * error, row.log_posterior_variance + above);
        } else {
            term = step_term(row.mean_from_error * error, row.log_posterior_variance + above, above);
        }
        sums += vec4f(error * error, term.x, share, 0.0);
        {% if bind.d_logits %}
        // Past its free range a logit is pulled back, or it would stick where the sigmoid is flat.
        let excess = logits[at] - clamp(logits[at], -FREE_LOGIT, FREE_LOGIT);
        sums.w += 0.5 * PENALTY * excess * excess;
        if member.needed {
            let slope = term.y * above * (1.0 - share) + PENALTY * excess;
            d_logits[at] = uniforms.training.variance_weight / f32(uniforms.items * LEN) * slope;
        }
        {% endif %}
    }
    sums = team_sum(member.rank, sums);
    if member.needed && member.rank == 0u { terms[member.task] = sums / f32(LEN); }
}
