use serde::{Deserialize, Serialize};

/// Files of a repository at one commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub commit: String,
    pub licence: Option<String>,
    pub files: Vec<HubFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HubFile {
    pub path: String,
    pub size: u64,
}

impl Listing {
    pub fn paths(&self) -> Vec<&str> {
        self.files.iter().map(|file| file.path.as_str()).collect()
    }

    pub fn only(&self, paths: &[&str]) -> Self {
        let files = self.files.iter().filter(|file| paths.contains(&file.path.as_str())).cloned().collect();
        Self { files, ..self.clone() }
    }

    pub fn size(&self) -> u64 {
        self.files.iter().fold(0, |sum, file| sum.saturating_add(file.size))
    }
}
