// Mirrors `TimeRow` in src/compute/knobs.rs.
struct TimeRow { signal: f32, spread: f32, goal_from_clean: f32, goal_from_noise: f32, weight: f32 }

{{ bind.rows }}: array<TimeRow>;
{{ bind.times }}: array<u32>;
