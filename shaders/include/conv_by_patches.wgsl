// Patches x weights. Neighbouring threads read and write neighbouring channels, so their accesses
// coalesce. A thread sums `pixels` x 4 values.
const DEPTH = {{ conv.depth }}u;
const TILE_VECTORS = {{ conv.vectors }}u;
const STRIDE = WORKGROUP / TILE_VECTORS;
const TILE_PIXELS = STRIDE * {{ conv.pixels }}u;
// The patches are staged first, with a spare column that keeps their rows in different banks.
const PATCH_ROW = DEPTH + 1u;
const BLOCKS = TILE_PIXELS * PATCH_ROW;

fn convolve(group: u32, lane: u32) {
    let first_output = group % (WRITTEN / TILE_VECTORS) * TILE_VECTORS;
    let first_pixel = group / (WRITTEN / TILE_VECTORS) * TILE_PIXELS;
    let column = lane % TILE_VECTORS;
    let row = lane / TILE_VECTORS;

    {% for p in range(conv.pixels) %}
    var sum_{{ p }} = bias_of(first_output + column);
    {% endfor %}
    for (var start = 0u; start < TAPS * READ; start += DEPTH) {
        for (var i = lane; i < TILE_PIXELS * DEPTH; i += WORKGROUP) {
            staged[i / DEPTH * PATCH_ROW + i % DEPTH] = patch_of_{{ source }}(first_pixel + i / DEPTH, start + i % DEPTH);
        }
        for (var i = lane; i < DEPTH * TILE_VECTORS; i += WORKGROUP) {
            // Whichever index runs along memory goes to neighbouring threads.
            let at = {{ "vec2u(i % DEPTH, i / DEPTH)" if backward else "vec2u(i / TILE_VECTORS, i % TILE_VECTORS)" }};
            // Past the end the patches are zero, so any block will do.
            let k = min(start + at.x, TAPS * READ - 1u);
            let block = weight_block(k / READ, k % READ, first_output + at.y);
            {% for j in range(4) %}
            staged[BLOCKS + (4u * at.x + {{ j }}u) * TILE_VECTORS + at.y] = block[{{ j }}];
            {% endfor %}
        }
        workgroupBarrier();
        {% for k in range(conv.depth) %}
        let w_{{ k }} = mat4x4f({% for j in range(4) %}staged[BLOCKS + {{ 4 * k + j }}u * TILE_VECTORS + column], {% endfor %});
        {% for p in range(conv.pixels) %}
        sum_{{ p }} += w_{{ k }} * staged[(row + {{ p }}u * STRIDE) * PATCH_ROW + {{ k }}u];
        {% endfor %}
        {% endfor %}
        workgroupBarrier();
    }

    {% for p in range(conv.pixels) %}
    let pixel_{{ p }} = first_pixel + row + {{ p }}u * STRIDE;
    if pixel_{{ p }} < pixel_count() { finish(pixel_{{ p }} * WRITTEN + first_output + column, sum_{{ p }}); }
    {% endfor %}
}
