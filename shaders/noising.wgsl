// The forward jump for a training batch: x_t = sqrt(alpha_bar) x_0 + sqrt(1 - alpha_bar) noise.
{% include "prelude.wgsl" %}
{% include "random.wgsl" %}
{% include "data.wgsl" %}
{% include "time_row.wgsl" %}
{{ bind.picks }}: array<u32>;
{{ bind.clean }}: array<vec2f>;
{{ bind.noise }}: array<vec2f>;
{{ bind.noisy }}: array<vec2f>;

const PAIRS = {{ len // 2 }}u;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    let item = at / PAIRS;
    if item >= uniforms.items { return; }
    let row = rows[times[item]];
    let x0 = data_pair(picks[item] * PAIRS + at % PAIRS);
    let epsilon = normal_pair({{ purpose }}u, at);
    clean[at] = x0;
    noise[at] = epsilon;
    noisy[at] = row.signal * x0 + row.noise * epsilon;
}
