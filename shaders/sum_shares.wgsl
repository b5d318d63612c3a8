// Adds the shares that many threads left, in a fixed order.
{% include "prelude.wgsl" %}
{% include "team.wgsl" %}
{{ bind.partials }}: array<vec2f>;
{{ bind.total }}: array<vec2f>;

fn run(group: u32, lane: u32) {
    let member = join_team(group, lane, 1u);
    var sum = vec2f();
    for (var at = member.rank; at < {{ threads }}u; at += TEAM) { sum += partials[at]; }
    sum = team_sum(member.rank, vec4f(sum, 0.0, 0.0)).xy;
    if member.needed && member.rank == 0u { total[0] = sum; }
}
