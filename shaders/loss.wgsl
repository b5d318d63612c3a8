// The weighted mean squared error and its gradient. Each thread leaves its share of the loss,
// and of the unweighted error.
{% include "prelude.wgsl" %}
{% include "shares.wgsl" %}
{% include "time_row.wgsl" %}
{{ bind.output }}: array<vec2f>;
{{ bind.clean }}: array<vec2f>;
{{ bind.noise }}: array<vec2f>;
{{ bind.d_output }}: array<vec2f>;

const PAIRS = {{ len // 2 }}u;

fn run(group: u32, lane: u32) {
    let thread = group * WORKGROUP + lane;
    let share = 1.0 / f32(2u * PAIRS * uniforms.items);
    var sums = vec2f();
    for (var at = thread; at < uniforms.items * PAIRS; at += {{ threads }}u) {
        let row = rows[times[at / PAIRS]];
        let error = output[at] - (row.target_from_clean * clean[at] + row.target_from_noise * noise[at]);
        d_output[at] = 2.0 * share * row.weight * error;
        sums += share * dot(error, error) * vec2f(row.weight, 1.0);
    }
    leave_share(thread, sums);
}
