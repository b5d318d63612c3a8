//! Serialises many f32 as one run of bytes. One by one, a network's weights take as long as half a training step.

use serde::{Deserialize as _, Deserializer, Serializer};

pub fn serialize<S: Serializer>(values: &[f32], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytemuck::cast_slice(values))
}

pub fn deserialize<'de, D: Deserializer<'de>, T: FromIterator<f32>>(deserializer: D) -> Result<T, D::Error> {
    let (words, _) = <&[u8]>::deserialize(deserializer)?.as_chunks();
    Ok(words.iter().map(|&word| f32::from_ne_bytes(word)).collect())
}
