// For each item and channel, the sums of dy n and of dy, where n is x normalised. One team sums four channels.
{% include "prelude.wgsl" %}
{% include "team.wgsl" %}
{% include "norm.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.dy }}: array<vec4f>;
{{ bind.sums }}: array<vec4f>;

fn run(group: u32, lane: u32) {
    let member = join_team(group, lane, uniforms.items * VECTORS);
    let item = member.task / VECTORS;
    let vector = member.task % VECTORS;
    let own = statistics_of(item, vector);

    var products = vec4f();
    var sum = vec4f();
    for (var pixel = member.rank; pixel < PIXELS; pixel += TEAM) {
        let at = (item * PIXELS + pixel) * VECTORS + vector;
        let gradient = dy[at];
        products += gradient * (x[at] - own.mean);
        sum += gradient;
    }
    products = team_sum(member.rank, products);
    sum = team_sum(member.rank, sum);
    if member.needed && member.rank == 0u {
        sums[2u * item * VECTORS + vector] = products * own.factor;
        sums[(2u * item + 1u) * VECTORS + vector] = sum;
    }
}
