// dW = patches^T dy with a thread's tile in registers: one row of taps, `depth` x 4 inputs and
// `vectors` x 4 outputs. It takes `run` pixels of an image row at a time.
{% include "prelude.wgsl" %}
{% include "conv_shape.wgsl" %}
{% include "conv_partials.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.dy }}: array<vec4f>;
{% set edge = size // 2 %}
{% set full_width = size > 1 and run == width %}
{% set window = range(edge, run + edge) if full_width else range(run + 2 * edge) %}

const DEPTH = {{ depth }}u;
const VECTORS = {{ vectors }}u;
const RUN = {{ run }}u;
const RUNS_IN_SPLIT = {{ runs_in_split }}u;

fn run(group: u32, lane: u32) {
    let thread = group * WORKGROUP + lane;
    let across = OUTPUTS / VECTORS;
    let down = INPUTS / DEPTH;
    let output = thread % across * VECTORS;
    let input = thread / across % down * DEPTH;
    let tap_row = thread / (across * down) % SIZE;
    let split = thread / (across * down * SIZE);
    // Pixels of a 1x1 convolution do not interact, so the batch is one long row.
    let extent = {{ "vec2u(WIDTH, HEIGHT * uniforms.items)" if size > 1 else "vec2u(pixel_count(), 1u)" }};
    let runs_in_row = (extent.x + RUN - 1u) / RUN;
    let end = min((split + 1u) * RUNS_IN_SPLIT, runs_in_row * extent.y);
    if split * RUNS_IN_SPLIT >= end { return; }
    let last = pixel_count() - 1u;

    {% for v in range(vectors) %}
    var bias_{{ v }} = vec4f();
    {% for dx in range(size) %}{% for i in range(4 * depth) %}
    var sum_{{ dx }}_{{ i }}_{{ v }} = vec4f();
    {% endfor %}{% endfor %}{% endfor %}
    for (var at = split * RUNS_IN_SPLIT; at < end; at++) {
        let row = at / runs_in_row;
        let left = at % runs_in_row * RUN;
        if row % HEIGHT + tap_row - {{ edge }}u >= HEIGHT { continue; }
        let pixel = row * extent.x + left;
        let origin = pixel + tap_row * WIDTH - {{ edge * (width + 1) }}u;
        {% for c in window %}{% for d in range(depth) %}
        let x_{{ c }}_{{ d }} = {% if full_width or size == 1 %}x[min(origin + {{ c }}u, last) * INPUTS + input + {{ d }}u];
            {%- else %}select(vec4f(), x[min(origin + {{ c }}u, last) * INPUTS + input + {{ d }}u], left + {{ c }}u - {{ edge }}u < WIDTH);{% endif %}
        {% endfor %}{% endfor %}
        {% for v in range(vectors) %}
        {% for c in range(run) %}
        let dy_{{ c }}_{{ v }} = {% if full_width %}dy[(pixel + {{ c }}u) * OUTPUTS + output + {{ v }}u];
            {%- else %}select(vec4f(), dy[min(pixel + {{ c }}u, last) * OUTPUTS + output + {{ v }}u], left + {{ c }}u < extent.x);{% endif %}
        {% endfor %}
        bias_{{ v }} = bias_{{ v }}{% for c in range(run) %} + dy_{{ c }}_{{ v }}{% endfor %};
        {% for dx in range(size) %}{% for i in range(4 * depth) %}
        sum_{{ dx }}_{{ i }}_{{ v }} = sum_{{ dx }}_{{ i }}_{{ v }}
            {%- for c in range(run) if c + dx in window %} + x_{{ c + dx }}_{{ i // 4 }}[{{ i % 4 }}] * dy_{{ c }}_{{ v }}{% endfor %};
        {% endfor %}{% endfor %}
        {% endfor %}
    }

    {% for v in range(vectors) %}
    // Only the middle row of taps visits every pixel.
    if input == 0u && tap_row == {{ edge }}u { store_partial(split, BIAS_ROW, output + {{ v }}u, bias_{{ v }}); }
    {% for dx in range(size) %}{% for i in range(4 * depth) %}
    store_partial(split, 4u * ((tap_row * SIZE + {{ dx }}u) * INPUTS + input) + {{ i }}u, output + {{ v }}u, sum_{{ dx }}_{{ i }}_{{ v }});
    {% endfor %}{% endfor %}{% endfor %}
}
