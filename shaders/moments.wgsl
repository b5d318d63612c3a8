// The mean and 1 / deviation of each item's groups of channels. One team a group.
{% include "prelude.wgsl" %}
{% include "team.wgsl" %}
{% include "norm.wgsl" %}
{{ bind.x }}: array<f32>;

fn run(group: u32, lane: u32) {
    let member = join_team(group, lane, uniforms.items * GROUPS);
    let first = member.task / GROUPS * PIXELS * 4u * VECTORS + member.task % GROUPS * GROUP_CHANNELS;

    // One pass, about the group's first value so that a large mean costs no precision.
    let pivot = x[first];
    var sum = vec2f();
    for (var i = member.rank; i < PIXELS * GROUP_CHANNELS; i += TEAM) {
        let value = x[first + i / GROUP_CHANNELS * 4u * VECTORS + i % GROUP_CHANNELS] - pivot;
        sum += vec2f(value, value * value);
    }
    let means = team_sum(member.rank, vec4f(sum * SHARE, 0.0, 0.0));
    if member.needed && member.rank == 0u {
        let variance = max(means.y - means.x * means.x, 0.0);
        moments[member.task] = vec2f(pivot + means.x, inverseSqrt(variance + {{ epsilon }}));
    }
}
