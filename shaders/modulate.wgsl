// y = x (1 + gain) + shift, with a gain and a shift for each item and channel.
{% include "prelude.wgsl" %}
{% include "team.wgsl" %}
{% include "epilogue.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.modulation }}: array<vec4f>;

const PIXELS = {{ pixels }}u;
const CHANNELS = {{ channels // 4 }}u;

fn run(group: u32, lane: u32) {
    let thread = group * WORKGROUP + lane;
    let channel = thread % CHANNELS;
    let item = thread / (CHANNELS * TEAM);
    if item >= uniforms.items { return; }
    let gain = 1.0 + modulation[2u * item * CHANNELS + channel];
    let shift = modulation[(2u * item + 1u) * CHANNELS + channel];
    for (var pixel = thread / CHANNELS % TEAM; pixel < PIXELS; pixel += TEAM) {
        let at = (item * PIXELS + pixel) * CHANNELS + channel;
        finish(at, x[at] * gain + shift);
    }
}
