// dW = patches^T dy. A workgroup takes a tile of the gradient and one split of the pixels; a
// thread sums a 4x4 block.
const STAGE = {{ gradient.stage }}u;
const SPLIT = {{ gradient.pixels_in_split }}u;
const TILE_OUTPUTS = {{ gradient.vectors }}u;
const TILE_INPUTS = WORKGROUP / TILE_OUTPUTS;
const GROUPS_ACROSS = OUTPUTS / TILE_OUTPUTS;
const GROUPS_DOWN = (TAPS * INPUTS + TILE_INPUTS - 1u) / TILE_INPUTS;
// The patches are staged first.
const GRADIENTS = STAGE * TILE_INPUTS;

fn weight_gradient(group: u32, lane: u32) {
    let first_output = group % GROUPS_ACROSS * TILE_OUTPUTS;
    let first_input = group / GROUPS_ACROSS % GROUPS_DOWN * TILE_INPUTS;
    let split = group / (GROUPS_ACROSS * GROUPS_DOWN);
    let column = lane % TILE_OUTPUTS;
    let row = lane / TILE_OUTPUTS;

    var bias = vec4f();
    {% for j in range(4) %}
    var sum_{{ j }} = vec4f();
    {% endfor %}
    let end = min((split + 1u) * SPLIT, pixel_count());
    for (var start = split * SPLIT; start < end; start += STAGE) {
        for (var i = lane; i < STAGE * TILE_INPUTS; i += WORKGROUP) {
            staged[i] = patch_of_x(start + i / TILE_INPUTS, first_input + i % TILE_INPUTS);
        }
        for (var i = lane; i < STAGE * TILE_OUTPUTS; i += WORKGROUP) {
            let pixel = start + i / TILE_OUTPUTS;
            let gradient = dy[min(pixel, end - 1u) * OUTPUTS + first_output + i % TILE_OUTPUTS];
            staged[GRADIENTS + i] = select(vec4f(), gradient, pixel < end);
        }
        workgroupBarrier();
        {% for p in range(gradient.stage) %}
        let x_{{ p }} = staged[{{ p }}u * TILE_INPUTS + row];
        let dy_{{ p }} = staged[GRADIENTS + {{ p }}u * TILE_OUTPUTS + column];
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
