// One entry of the matrix of patches, whose rows are pixels and whose columns are (tap, input).
// Zero outside the image and outside the matrix.
fn patch_entry(pixel: u32, column: u32) -> vec4f {
    let tap = column / INPUTS;
    let down = tap / SIZE - SIZE / 2u;
    let across = tap % SIZE - SIZE / 2u;
    // Unsigned wrap-around makes -1 fail the same test as one past the end.
    let inside = pixel / WIDTH % HEIGHT + down < HEIGHT && pixel % WIDTH + across < WIDTH;
    if !inside || tap >= TAPS || pixel >= pixel_count() { return vec4f(); }
    return x[(pixel + down * WIDTH + across) * INPUTS + column % INPUTS];
}
