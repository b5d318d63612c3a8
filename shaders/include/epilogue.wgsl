// What happens to a kernel's result on its way to memory. See `Kernel::has_epilogue`.
{% for name in ["gate", "addend", "y", "activated"] if bind[name] %}
{{ bind[name] }}: array<vec4f>;
{% endfor %}

fn sigmoid(z: vec4f) -> vec4f {
    return 1.0 / (1.0 + exp(-clamp(z, vec4f(-60.0), vec4f(60.0))));
}

fn finish(at: u32, result: vec4f) {
    var value = result;
    {% if bind.gate %}
    let z = gate[at];
    let s = sigmoid(z);
    value *= s * (1.0 + z * (1.0 - s));
    {% endif %}
    {% if bind.addend %}
    value += addend[at];
    {% endif %}
    {% if bind.y %}
    y[at] = value;
    {% endif %}
    {% if bind.activated %}
    activated[at] = value * sigmoid(value);
    {% endif %}
}
