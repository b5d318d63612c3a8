// Threefry-2x32 with 20 rounds (Salmon et al., 2011). Mirrors src/compute/random.rs.
fn random_bits(purpose: u32, index: u32) -> vec2u {
    let key = vec3u(uniforms.random.seed, purpose, uniforms.random.seed ^ purpose ^ 0x1BD11BDAu);
    var a = uniforms.random.counter + key.x;
    var b = index + key.y;
    {% for round in range(1, 6) %}
    {% for turn in ([13, 15, 26, 6] if round % 2 == 1 else [17, 29, 16, 24]) %}
    a += b;
    b = ((b << {{ turn }}u) | (b >> {{ 32 - turn }}u)) ^ a;
    {% endfor %}
    a += key[{{ round % 3 }}];
    b += key[{{ (round + 1) % 3 }}] + {{ round }}u;
    {% endfor %}
    return vec2u(a, b);
}

// Exact in f32, and never 0 or 1.
fn uniform_pair(purpose: u32, index: u32) -> vec2f {
    return (vec2f(random_bits(purpose, index) >> vec2u(9u)) + 0.5) / 8388608.0;
}

// Box-Muller, with the angle inside the range where WGSL specifies sin and cos.
fn normal_pair(purpose: u32, index: u32) -> vec2f {
    let u = uniform_pair(purpose, index);
    let angle = 6.283185307179586 * (u.y - 0.5);
    return sqrt(max(-2.0 * log(u.x), 0.0)) * vec2f(cos(angle), sin(angle));
}
