// Mirrors `Verdict` in src/compute/knobs.rs.
struct Verdict { gradient_scale: f32, halted: f32, accepted: f32 }

{{ bind.verdict }}: Verdict;
