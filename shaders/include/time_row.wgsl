// Mirrors `TimeRow` in src/compute/uniforms.rs.
struct TimeRow {
    signal: f32,
    noise: f32,
    target_from_clean: f32,
    target_from_noise: f32,
    weight: f32,
    mean_from_error: f32,
    log_posterior_variance: f32,
    log_variance_gap: f32,
}

{{ bind.rows }}: array<TimeRow>;
{{ bind.times }}: array<u32>;
