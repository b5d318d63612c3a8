// dW = patches^T dy, staged through workgroup memory. A workgroup takes a tile of the gradient
// and one split of the pixels; a thread sums a 4x4 block.
{% include "prelude.wgsl" %}
{% include "conv_shape.wgsl" %}
{% include "conv_partials.wgsl" %}
{% include "conv_patch.wgsl" %}

const STAGE = {{ stage }}u;
const SPLIT = {{ pixels_in_split }}u;
const TILE_OUTPUTS = {{ vectors }}u;
const TILE_INPUTS = WORKGROUP / TILE_OUTPUTS;

var<workgroup> patches: array<array<vec4f, TILE_INPUTS>, STAGE>;
var<workgroup> gradients: array<array<vec4f, TILE_OUTPUTS>, STAGE>;

fn run(group: u32, lane: u32) {
    let across = OUTPUTS / TILE_OUTPUTS;
    let down = (TAPS * INPUTS + TILE_INPUTS - 1u) / TILE_INPUTS;
    let first_output = group % across * TILE_OUTPUTS;
    let first_input = group / across % down * TILE_INPUTS;
    let split = group / (across * down);
    let column = lane % TILE_OUTPUTS;
    let row = lane / TILE_OUTPUTS;

    var bias = vec4f();
    {% for j in range(4) %}
    var sum_{{ j }} = vec4f();
    {% endfor %}
    let end = min((split + 1u) * SPLIT, pixel_count());
    for (var start = split * SPLIT; start < end; start += STAGE) {
        for (var i = lane; i < STAGE * TILE_INPUTS; i += WORKGROUP) {
            patches[i / TILE_INPUTS][i % TILE_INPUTS] = patch_entry(start + i / TILE_INPUTS, first_input + i % TILE_INPUTS);
        }
        for (var i = lane; i < STAGE * TILE_OUTPUTS; i += WORKGROUP) {
            let pixel = start + i / TILE_OUTPUTS;
            let gradient = dy[min(pixel, end - 1u) * OUTPUTS + first_output + i % TILE_OUTPUTS];
            gradients[i / TILE_OUTPUTS][i % TILE_OUTPUTS] = select(vec4f(), gradient, pixel < end);
        }
        workgroupBarrier();
        {% for p in range(stage) %}
        let x_{{ p }} = patches[{{ p }}][row];
        let dy_{{ p }} = gradients[{{ p }}][column];
        bias += dy_{{ p }};
        {% for j in range(4) %}
        sum_{{ j }} += x_{{ p }}[{{ j }}] * dy_{{ p }};
        {% endfor %}
        {% endfor %}
        workgroupBarrier();
    }

    let input = first_input + row;
    if input >= TAPS * INPUTS || split * SPLIT >= end { return; }
    if input == 0u { store_partial(split, BIAS_ROW, first_output + column, bias); }
    {% for j in range(4) %}
    store_partial(split, 4u * input + {{ j }}u, first_output + column, sum_{{ j }});
    {% endfor %}
}
