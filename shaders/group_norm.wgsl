// y = (x - mean) / deviation over each item's groups of 8 channels. One team a group.
{% include "prelude.wgsl" %}
{% include "team.wgsl" %}
{% include "epilogue.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.scale }}: array<f32>;

const PIXELS = {{ pixels }}u;
const GROUPS = {{ channels // 8 }}u;
const SHARE = vec4f(1.0 / f32(8u * PIXELS));

fn run(group: u32, lane: u32) {
    let member = join_team(group, lane, uniforms.items * GROUPS);
    let first = 2u * (member.task / GROUPS * PIXELS * GROUPS + member.task % GROUPS);

    // One pass, about the group's first value so that a large mean costs no precision.
    let pivot = x[first].x;
    var sum = vec4f();
    var squares = vec4f();
    for (var i = member.rank; i < 2u * PIXELS; i += TEAM) {
        let value = x[first + i / 2u * 2u * GROUPS + i % 2u] - pivot;
        sum += value;
        squares += value * value;
    }
    let moments = team_sum(member.rank, vec4f(dot(sum, SHARE), dot(squares, SHARE), 0.0, 0.0));
    if !member.needed { return; }
    let factor = inverseSqrt(max(moments.y - moments.x * moments.x, 0.0) + {{ epsilon }});
    if member.rank == 0u { scale[member.task] = factor; }
    for (var i = member.rank; i < 2u * PIXELS; i += TEAM) {
        let at = first + i / 2u * 2u * GROUPS + i % 2u;
        finish(at, (x[at] - pivot - moments.x) * factor);
    }
}
