// dx = (dy - mean(dy) - n mean(dy n)) / deviation, where n is the normalised output.
{% include "prelude.wgsl" %}
{% include "team.wgsl" %}
{% include "epilogue.wgsl" %}
{{ bind.dy }}: array<vec4f>;
{{ bind.normalised }}: array<vec4f>;
{{ bind.scale }}: array<f32>;

const PIXELS = {{ pixels }}u;
const GROUPS = {{ channels // 8 }}u;
const SHARE = vec4f(1.0 / f32(8u * PIXELS));

fn run(group: u32, lane: u32) {
    let member = join_team(group, lane, uniforms.items * GROUPS);
    let first = 2u * (member.task / GROUPS * PIXELS * GROUPS + member.task % GROUPS);

    var sum = vec4f();
    var products = vec4f();
    for (var i = member.rank; i < 2u * PIXELS; i += TEAM) {
        let at = first + i / 2u * 2u * GROUPS + i % 2u;
        let gradient = dy[at];
        sum += gradient;
        products += gradient * normalised[at];
    }
    let means = team_sum(member.rank, vec4f(dot(sum, SHARE), dot(products, SHARE), 0.0, 0.0));
    if !member.needed { return; }
    let factor = scale[member.task];
    for (var i = member.rank; i < 2u * PIXELS; i += TEAM) {
        let at = first + i / 2u * 2u * GROUPS + i % 2u;
        finish(at, (dy[at] - means.x - normalised[at] * means.y) * factor);
    }
}
