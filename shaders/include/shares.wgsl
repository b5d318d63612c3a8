// Where a thread leaves its share of a sum. One team adds up its own, and several leave theirs for
// sum_shares.wgsl.
{% if bind.total %}
{% include "team.wgsl" %}
{{ bind.total }}: array<vec2f>;

fn leave_share(thread: u32, share: vec2f) {
    let sum = team_sum(thread, vec4f(share, 0.0, 0.0)).xy;
    if thread == 0u { total[0] = sum; }
}
{% else %}
{{ bind.partials }}: array<vec2f>;

fn leave_share(thread: u32, share: vec2f) { partials[thread] = share; }
{% endif %}
