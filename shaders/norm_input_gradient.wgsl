// dx = (g - mean(g) - n mean(g n)) / deviation, where g = weight dy and n is x normalised.
{% include "prelude.wgsl" %}
{% include "norm.wgsl" %}
{% include "epilogue.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.dy }}: array<vec4f>;
{{ bind.sums }}: array<f32>;
{{ bind.weight }}: array<f32>;

const TEAM = {{ team }}u;

fn four_weights(at: vec4u) -> vec4f { return vec4f({% for i in range(4) %}weight[at[{{ i }}]], {% endfor %}); }
fn four_sums(at: vec4u) -> vec4f { return vec4f({% for i in range(4) %}sums[at[{{ i }}]], {% endfor %}); }

fn run(group: u32, lane: u32) {
    let thread = group * WORKGROUP + lane;
    let vector = thread % VECTORS;
    let item = thread / (VECTORS * TEAM);
    if item >= uniforms.items { return; }
    let own = statistics_of(item, vector);

    var slope = vec4f();
    var offset = vec4f();
    for (var i = 0u; i < GROUP_CHANNELS; i++) {
        let channels = groups_of(vector) * GROUP_CHANNELS + i;
        let shares = four_weights(channels) * SHARE;
        slope += shares * four_sums(8u * item * VECTORS + channels);
        offset += shares * four_sums((8u * item + 4u) * VECTORS + channels);
    }
    let weights = four_weights(4u * vector + vec4u(0u, 1u, 2u, 3u));
    for (var pixel = thread / VECTORS % TEAM; pixel < PIXELS; pixel += TEAM) {
        let at = (item * PIXELS + pixel) * VECTORS + vector;
        finish(at, (weights * dy[at] - offset - (x[at] - own.mean) * own.factor * slope) * own.factor);
    }
}
