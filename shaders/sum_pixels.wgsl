// The sum over each item's pixels. One team sums four channels.
{% include "prelude.wgsl" %}
{% include "team.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.y }}: array<vec4f>;

const PIXELS = {{ pixels }}u;
const VECTORS = {{ channels // 4 }}u;

fn run(group: u32, lane: u32) {
    let member = join_team(group, lane, uniforms.items * VECTORS);
    var sum = vec4f();
    for (var pixel = member.rank; pixel < PIXELS; pixel += TEAM) {
        sum += x[(member.task / VECTORS * PIXELS + pixel) * VECTORS + member.task % VECTORS];
    }
    sum = team_sum(member.rank, sum);
    if member.needed && member.rank == 0u { y[member.task] = sum; }
}
