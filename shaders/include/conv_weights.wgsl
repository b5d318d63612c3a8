// The input gradient is the same convolution with the taps reversed and the channels swapped.
{{ bind.weight }}: array<vec4f, TAPS * INPUTS * OUTPUTS * 4u>;
{% if bind.bias %}
{{ bind.bias }}: array<vec4f, OUTPUTS>;
{% endif %}

// The 4x4 block that takes four input channels to four output channels.
fn weight_block(tap: u32, input: u32, output: u32) -> mat4x4f {
    {% if backward %}
    let at = ((TAPS - 1u - tap) * OUTPUTS + output) * 4u * INPUTS + input;
    return transpose(mat4x4f(weight[at], weight[at + INPUTS], weight[at + 2u * INPUTS], weight[at + 3u * INPUTS]));
    {% else %}
    let at = (tap * INPUTS + input) * 4u * OUTPUTS + output;
    return mat4x4f(weight[at], weight[at + OUTPUTS], weight[at + 2u * OUTPUTS], weight[at + 3u * OUTPUTS]);
    {% endif %}
}

fn bias_of(output: u32) -> vec4f {
    return {{ "bias[output]" if bind.bias else "vec4f()" }};
}
