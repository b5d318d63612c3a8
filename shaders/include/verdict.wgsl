// Mirrors `Verdict` in src/compute/uniforms.rs.
struct Verdict { gradient_scale: f32, halted: f32, accepted: f32 }

{{ bind.verdict }}: Verdict;
