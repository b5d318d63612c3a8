// Two neighbouring values of the data set. Images stay bytes on the device.
{% if bytes %}
{{ bind.data }}: array<u32>;

fn data_pair(at: u32) -> vec2f {
    let word = data[at / 2u] >> (at % 2u * 16u);
    return vec2f(f32(word & 255u), f32((word >> 8u) & 255u)) / 127.5 - 1.0;
}
{% else %}
{{ bind.data }}: array<vec2f>;

fn data_pair(at: u32) -> vec2f { return data[at]; }
{% endif %}
