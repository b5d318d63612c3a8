// dx = dy (1 + gain); d gain = sum of dy x; d shift = sum of dy. One team sums four channels.
{% include "prelude.wgsl" %}
{% include "team.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.dy }}: array<vec4f>;
{{ bind.modulation }}: array<vec4f>;
{{ bind.dx }}: array<vec4f>;
{{ bind.d_modulation }}: array<vec4f>;

const PIXELS = {{ pixels }}u;
const CHANNELS = {{ channels // 4 }}u;

fn run(group: u32, lane: u32) {
    let member = join_team(group, lane, uniforms.items * CHANNELS);
    let item = member.task / CHANNELS;
    let channel = member.task % CHANNELS;
    let gain_at = 2u * item * CHANNELS + channel;
    let gain = 1.0 + modulation[gain_at];

    var d_gain = vec4f();
    var d_shift = vec4f();
    for (var pixel = member.rank; pixel < PIXELS; pixel += TEAM) {
        let at = (item * PIXELS + pixel) * CHANNELS + channel;
        let gradient = dy[at];
        d_gain += gradient * x[at];
        d_shift += gradient;
        if member.needed { dx[at] = gradient * gain; }
    }
    d_gain = team_sum(member.rank, d_gain);
    d_shift = team_sum(member.rank, d_shift);
    if member.needed && member.rank == 0u {
        d_modulation[gain_at] = d_gain;
        d_modulation[gain_at + CHANNELS] = d_shift;
    }
}
