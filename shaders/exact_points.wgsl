// The exact estimate of x_0 for points, in one pass: the sums are rescaled at each nearer point.
{% include "prelude.wgsl" %}
{% include "exact.wgsl" %}
{{ bind.x }}: array<vec2f>;
{{ bind.data }}: array<vec2f>;
{{ bind.y }}: array<vec2f>;

fn run(group: u32, lane: u32) {
    let item = group * WORKGROUP + lane;
    if item >= uniforms.items { return; }
    let point = x[item];
    var nearest = FAR;
    var sums = vec3f();
    for (var i = 0u; i < uniforms.data_count; i++) {
        if !eligible(item, i) { continue; }
        let x0 = data[i];
        let gap = point - uniforms.level.signal * x0;
        let distance = dot(gap, gap);
        if distance < nearest {
            sums *= relative_weight(nearest, distance);
            nearest = distance;
        }
        sums += relative_weight(distance, nearest) * vec3f(x0, 1.0);
    }
    y[item] = sums.xy / sums.z;
}
