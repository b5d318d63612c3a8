// The gradient of a point, from that of its features. A sine's slope is the cosine that is stored beside it.
{% include "prelude.wgsl" %}
{{ bind.features }}: array<f32>;
{{ bind.dy }}: array<f32>;
{{ bind.frequencies }}: array<f32>;
{{ bind.dx }}: array<vec2f>;

fn run(group: u32, lane: u32) {
    let item = group * WORKGROUP + lane;
    if item >= uniforms.items { return; }
    let first = item * 64u;
    var sum = vec2f(dy[first], dy[first + 1u]);
    for (var wave = 0u; wave < 15u; wave++) {
        let sine = first + 2u + wave;
        let cosine = sine + 15u;
        let slope = dy[sine] * features[cosine] - dy[cosine] * features[sine];
        sum += slope * vec2f(frequencies[wave], frequencies[15u + wave]);
    }
    dx[item] = sum;
}
