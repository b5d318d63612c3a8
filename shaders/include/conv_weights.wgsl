// The input gradient is the same convolution with the taps reversed and the channels swapped.
{{ bind.weight }}: array<vec4f, TAPS * INPUTS * OUTPUTS * 4u>;
{% if bind.bias %}
{{ bind.bias }}: array<vec4f, OUTPUTS>;
{% endif %}

const READ = {{ "OUTPUTS" if backward else "INPUTS" }};
const WRITTEN = {{ "INPUTS" if backward else "OUTPUTS" }};

// The 4x4 block that takes four of the channels read to four of those written.
fn weight_block(tap: u32, input: u32, output: u32) -> mat4x4f {
    {% if backward %}
    let at = ((TAPS - 1u - tap) * WRITTEN + output) * 4u * READ + input;
    return transpose(mat4x4f(weight[at], weight[at + READ], weight[at + 2u * READ], weight[at + 3u * READ]));
    {% else %}
    let at = (tap * READ + input) * 4u * WRITTEN + output;
    return mat4x4f(weight[at], weight[at + WRITTEN], weight[at + 2u * WRITTEN], weight[at + 3u * WRITTEN]);
    {% endif %}
}

fn bias_of(output: u32) -> vec4f {
    return {{ "bias[output]" if bind.bias else "vec4f()" }};
}
