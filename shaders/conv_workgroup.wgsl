// A convolution or its gradients, staged through workgroup memory. The two gradients share a
// dispatch, in which the first workgroups take that of the weights.
{% if half %}
enable f16;
{% endif %}
{% include "prelude.wgsl" %}
{% include "conv_shape.wgsl" %}
{% include "conv_patch.wgsl" %}

alias Staged = {{ "vec4<f16>" if half else "vec4f" }};
var<workgroup> staged: array<Staged, {{ staged }}>;

{% if gradient %}
{% include "conv_partials.wgsl" %}
{% include "weight_gradient_by_patches.wgsl" %}
{% endif %}
{% if conv %}
{% include "conv_weights.wgsl" %}
{% include "epilogue.wgsl" %}
{% include "conv_by_image_tile.wgsl" if conv.image_tile else "conv_by_patches.wgsl" %}
{% endif %}

fn run(group: u32, lane: u32) {
    {% if conv and gradient %}
    let first = (pixel_count() + SPLIT - 1u) / SPLIT * GROUPS_ACROSS * GROUPS_DOWN;
    if group < first { weight_gradient(group, lane); } else { convolve(group - first, lane); }
    {% else %}
    {{ "convolve" if conv else "weight_gradient" }}(group, lane);
    {% endif %}
}
