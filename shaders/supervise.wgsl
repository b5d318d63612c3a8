// Logs the loss, clips the gradient's length, and halts the run for good if it has diverged.
{% include "prelude.wgsl" %}
{% include "verdict.wgsl" %}
{{ bind.loss }}: vec2f;
{{ bind.gradient_squares }}: array<f32>;
{{ bind.log }}: array<f32>;

// WGSL may assume that floats are finite. As integers, NaN and infinity exceed every limit.
fn within(value: f32, limit: f32) -> bool {
    return (bitcast<u32>(value) & 0x7fffffffu) <= bitcast<u32>(limit);
}

fn run(group: u32, lane: u32) {
    if lane > 0u || verdict.halted != 0.0 { return; }
    // A long gradient is summed in pieces, each into a place that can be bound alone.
    var squares = 0.0;
    for (var at = 0u; at < arrayLength(&gradient_squares); at += {{ alignment }}u) { squares += gradient_squares[at]; }
    if within(loss.y, uniforms.training.error_limit) && within(squares, 1e36) {
        log[uniforms.random.counter % arrayLength(&log)] = loss.x;
        verdict.gradient_scale = min(1.0, uniforms.training.gradient_limit / (sqrt(squares) + 1e-6));
        verdict.accepted += 1.0;
    } else {
        verdict.halted = 1.0;
    }
}
