// Convolution with a tile of rows x columns pixels and `vectors` x 4 channels in each thread's
// registers, and no barriers. A loaded pixel serves every tap that touches it.
{% include "prelude.wgsl" %}
{% include "conv_shape.wgsl" %}
{% include "conv_weights.wgsl" %}
{% include "epilogue.wgsl" %}
{{ bind[source] }}: array<vec4f>;
{% set edge = size // 2 %}
{# A tile that spans the image knows its borders, so those products are never written. #}
{% set full_width = size > 1 and columns == width %}
{% set full_height = rows == height %}
{% set unrolled = size if full_height else 1 %}
{% set patch_rows = range(edge, rows + edge) if full_height else range(rows) %}
{% set patch_columns = range(edge, columns + edge) if full_width else range(columns + 2 * edge) %}

const ROWS = {{ rows }}u;
const COLUMNS = {{ columns }}u;
const VECTORS = {{ vectors }}u;

fn run(group: u32, lane: u32) {
    // Pixels of a 1x1 convolution do not interact, so the batch is one long row.
    let extent = {{ "vec3u(WIDTH, HEIGHT, uniforms.items)" if size > 1 else "vec3u(pixel_count(), 1u, 1u)" }};
    let tiles = (extent.xy + vec2u(COLUMNS, ROWS) - 1u) / vec2u(COLUMNS, ROWS);
    let output = group % (WRITTEN / VECTORS) * VECTORS;
    let tile = group / (WRITTEN / VECTORS) * WORKGROUP + lane;
    let left = tile % tiles.x * COLUMNS;
    let top = tile / tiles.x % tiles.y * ROWS;
    let item = tile / (tiles.x * tiles.y);
    if item >= extent.z { return; }
    let corner = (item * extent.y + top) * extent.x + left;
    let last = pixel_count() * READ - 1u;

    {% for r in range(rows) %}{% for c in range(columns) %}{% for v in range(vectors) %}
    var sum_{{ r }}_{{ c }}_{{ v }} = vec4f();
    {% endfor %}{% endfor %}{% endfor %}
    for (var k = 0u; k < {{ size // unrolled }}u * READ; k++) {
        let tap_row = k / READ;
        let input = k % READ;
        let origin = (corner + tap_row * WIDTH - {{ edge * (width + 1) }}u) * READ + input;
        {% for r in patch_rows %}{% for c in patch_columns %}
        let x_{{ r }}_{{ c }} = {% if size > 1 and not (full_width and full_height) -%}
            select(vec4f(), {{ source }}[min(origin + {{ (r * width + c) * (outputs if backward else inputs) }}u, last)],
                (top + tap_row + {{ r }}u - {{ edge }}u < HEIGHT)
                {%- if not full_width %} & (left + {{ c }}u - {{ edge }}u < WIDTH){% endif %});
            {%- else %}{{ source }}[min(origin + {{ (r * width + c) * (outputs if backward else inputs) }}u, last)];{% endif %}
        {% endfor %}{% endfor %}
        {% for v in range(vectors) %}
        {% for dy in range(unrolled) %}{% for dx in range(size) %}
        let w_{{ v }}_{{ dy }}_{{ dx }} = weight_block(tap_row * SIZE + {{ dy * size + dx }}u, input, output + {{ v }}u);
        {% endfor %}{% endfor %}
        {% for r in range(rows) %}{% for c in range(columns) %}
        sum_{{ r }}_{{ c }}_{{ v }} = sum_{{ r }}_{{ c }}_{{ v }}
            {%- for dy in range(unrolled) if r + dy in patch_rows %}{% for dx in range(size) if c + dx in patch_columns %}
            + w_{{ v }}_{{ dy }}_{{ dx }} * x_{{ r + dy }}_{{ c + dx }}
            {%- endfor %}{% endfor %};
        {% endfor %}{% endfor %}
        {% endfor %}
    }

    {% if rows * columns * vectors > 8 %}
    // A loop keeps a large tile from inlining the epilogue once for each sum.
    var sums = array(
        {%- for r in range(rows) %}{% for c in range(columns) %}{% for v in range(vectors) %}sum_{{ r }}_{{ c }}_{{ v }}, {% endfor %}{% endfor %}{% endfor -%}
    );
    for (var i = 0u; i < ROWS * COLUMNS * VECTORS; i++) {
        let offset = vec2u(i / VECTORS % COLUMNS, i / (VECTORS * COLUMNS));
        store(extent.xy, vec2u(left, top) + offset, item, output + i % VECTORS, sums[i]);
    }
    {% else %}
    {% for r in range(rows) %}{% for c in range(columns) %}{% for v in range(vectors) %}
    store(extent.xy, vec2u(left + {{ c }}u, top + {{ r }}u), item, output + {{ v }}u, sum_{{ r }}_{{ c }}_{{ v }});
    {% endfor %}{% endfor %}{% endfor %}
    {% endif %}
}

fn store(extent: vec2u, at: vec2u, item: u32, output: u32, sum: vec4f) {
    if all(at < extent) {
        finish(((item * extent.y + at.y) * extent.x + at.x) * WRITTEN + output, sum + bias_of(output));
    }
}
