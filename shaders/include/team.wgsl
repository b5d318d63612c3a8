// A team is the threads that share one sum: a whole workgroup, or a lone thread where barriers
// are slow. Every thread must reach `team_sum`, so threads past the end repeat the last task
// and skip their stores instead of returning.
const TEAM = {{ team }}u;

struct Member { task: u32, rank: u32, needed: bool }

fn join_team(group: u32, lane: u32, tasks: u32) -> Member {
    let task = (group * WORKGROUP + lane) / TEAM;
    return Member(min(task, tasks - 1u), lane % TEAM, task < tasks);
}

{% if team > 1 %}
var<workgroup> shares: array<vec4f, TEAM>;

fn team_sum(rank: u32, share: vec4f) -> vec4f {
    workgroupBarrier();
    shares[rank] = share;
    for (var half = TEAM / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if rank < half { shares[rank] += shares[rank + half]; }
    }
    workgroupBarrier();
    return shares[0];
}
{% else %}
fn team_sum(rank: u32, share: vec4f) -> vec4f { return share; }
{% endif %}
