// Activations are [item, y, x, channel] and weights [tap, input, output]. Channels count in fours.
const HEIGHT = {{ height }}u;
const WIDTH = {{ width }}u;
const SIZE = {{ size }}u;
const TAPS = SIZE * SIZE;
const INPUTS = {{ inputs }}u;
const OUTPUTS = {{ outputs }}u;

fn pixel_count() -> u32 { return uniforms.items * HEIGHT * WIDTH; }
