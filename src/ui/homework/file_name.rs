/// The first words of a text in any script, as a file's name.
pub fn file_name(text: &str, ending: &str) -> String {
    let words = Vec::from_iter(text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()));
    format!("{}.{ending}", String::from_iter(words.join("-").to_lowercase().chars().take(60)))
}
