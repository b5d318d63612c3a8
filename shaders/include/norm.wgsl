// A group norm over CHANNELS of each pixel's 4 VECTORS channels. The rest are padding.
const PIXELS = {{ pixels }}u;
const VECTORS = {{ stored // 4 }}u;
const CHANNELS = {{ channels }}u;
const GROUPS = {{ groups }}u;
const GROUP_CHANNELS = CHANNELS / GROUPS;
const SHARE = 1.0 / f32(GROUP_CHANNELS * PIXELS);

// Each item's and group's mean and 1 / deviation.
{{ bind.moments }}: array<vec2f>;

fn groups_of(vector: u32) -> vec4u {
    return min((4u * vector + vec4u(0u, 1u, 2u, 3u)) / GROUP_CHANNELS, vec4u(GROUPS - 1u));
}

// Of four channels. The padding's factor is zero.
struct Statistics { mean: vec4f, factor: vec4f }

fn statistics_of(item: u32, vector: u32) -> Statistics {
    let at = item * GROUPS + groups_of(vector);
    let pairs = transpose(mat4x2f(moments[at.x], moments[at.y], moments[at.z], moments[at.w]));
    let is_channel = 4u * vector + vec4u(0u, 1u, 2u, 3u) < vec4u(CHANNELS);
    return Statistics(pairs[0], select(vec4f(), pairs[1], is_channel));
}
