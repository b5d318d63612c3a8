// One entry of the matrix of patches, whose rows are pixels and whose columns are (tap, channel).
// Zero outside the image and outside the matrix.
{% for name, channels in [["x", "INPUTS"], ["dy", "OUTPUTS"]] if bind[name] %}
{{ bind[name] }}: array<vec4f>;

fn patch_of_{{ name }}(pixel: u32, column: u32) -> vec4f {
    let tap = column / {{ channels }};
    let down = tap / SIZE - SIZE / 2u;
    let across = tap % SIZE - SIZE / 2u;
    // Unsigned wrap-around makes -1 fail the same test as one past the end.
    let inside = pixel / WIDTH % HEIGHT + down < HEIGHT && pixel % WIDTH + across < WIDTH;
    if !inside || tap >= TAPS || pixel >= pixel_count() { return vec4f(); }
    return {{ name }}[(pixel + down * WIDTH + across) * {{ channels }} + column % {{ channels }}];
}
{% endfor %}
