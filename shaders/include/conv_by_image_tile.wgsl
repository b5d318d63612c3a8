// A 3x3 filter on 8x8 pixels and 32 channels. Those pixels and their border are staged once for
// all nine taps, four channels at a time. A thread sums 2x2 pixels and 8 channels.
// In f16, only the twelve products of one row of taps are added up before they join a sum in f32.
const TILE = 8u;
const PADDED = TILE + 2u;
const TILE_VECTORS = 8u;
const BLOCKS = PADDED * PADDED;

fn convolve(group: u32, lane: u32) {
    let tiles = (vec2u(WIDTH, HEIGHT) + TILE - 1u) / TILE;
    let first_output = group % (WRITTEN / TILE_VECTORS) * TILE_VECTORS;
    let tile = group / (WRITTEN / TILE_VECTORS);
    let item = tile / (tiles.x * tiles.y);
    if item >= uniforms.items { return; }
    let origin = TILE * vec2u(tile % tiles.x, tile / tiles.x % tiles.y);
    let column = lane % 4u;
    let corner = 2u * vec2u(lane / 4u % 4u, lane / 16u);

    {% for r in range(2) %}{% for c in range(2) %}{% for v in range(2) %}
    var sum_{{ r }}_{{ c }}_{{ v }} = bias_of(first_output + column + {{ 4 * v }}u);
    {% endfor %}{% endfor %}{% endfor %}
    for (var input = 0u; input < READ; input++) {
        for (var i = lane; i < PADDED * PADDED; i += WORKGROUP) {
            let at = origin + vec2u(i % PADDED, i / PADDED) - 1u;
            var value = vec4f();
            if all(at < vec2u(WIDTH, HEIGHT)) { value = {{ source }}[((item * HEIGHT + at.y) * WIDTH + at.x) * READ + input]; }
            staged[i] = Staged(value);
        }
        for (var i = lane; i < TAPS * TILE_VECTORS; i += WORKGROUP) {
            let block = weight_block(i / TILE_VECTORS, input, first_output + i % TILE_VECTORS);
            {% for j in range(4) %}
            staged[BLOCKS + (i / TILE_VECTORS * 4u + {{ j }}u) * TILE_VECTORS + i % TILE_VECTORS] = Staged(block[{{ j }}]);
            {% endfor %}
        }
        workgroupBarrier();
        for (var tap_row = 0u; tap_row < SIZE; tap_row++) {
            {% for r in range(2) %}{% for c in range(4) %}
            let x_{{ r }}_{{ c }} = staged[(corner.y + tap_row + {{ r }}u) * PADDED + corner.x + {{ c }}u];
            {% endfor %}{% endfor %}
            {% for v in range(2) %}
            {% for k in range(12) %}
            let w_{{ v }}_{{ k }} = staged[BLOCKS + (12u * tap_row + {{ k }}u) * TILE_VECTORS + column + {{ 4 * v }}u];
            {% endfor %}
            {% for r in range(2) %}{% for c in range(2) %}
            sum_{{ r }}_{{ c }}_{{ v }} += vec4f(
                {%- for k in range(12) %}{{ " + " if k else "" }}w_{{ v }}_{{ k }} * x_{{ r }}_{{ c + k // 4 }}[{{ k % 4 }}]{% endfor %});
            {% endfor %}{% endfor %}
            {% endfor %}
        }
        workgroupBarrier();
    }

    {% for r in range(2) %}{% for c in range(2) %}
    store_pixel(item, origin + corner + vec2u({{ c }}u, {{ r }}u), first_output + column, sum_{{ r }}_{{ c }}_0, sum_{{ r }}_{{ c }}_1);
    {% endfor %}{% endfor %}
}

fn store_pixel(item: u32, pixel: vec2u, output: u32, first: vec4f, second: vec4f) {
    if all(pixel < vec2u(WIDTH, HEIGHT)) {
        let at = ((item * HEIGHT + pixel.y) * WIDTH + pixel.x) * WRITTEN + output;
        finish(at, first);
        finish(at + 4u, second);
    }
}
