use std::path::PathBuf;
use std::time::Duration;

use crate::native::host::caches;

/// What the Hub's environment variables say, with the meanings that `huggingface_hub` gives them.
#[derive(Clone)]
pub struct HubSettings {
    pub cache: PathBuf,
    pub endpoint: String,
    pub token: Option<String>,
    pub is_offline: bool,
    /// How long to wait for a description of a model or a file.
    pub description_timeout: Duration,
    /// How long a download may stand still.
    pub download_timeout: Duration,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn timeout(name: &str) -> Duration {
    Duration::from_secs(variable(name).and_then(|seconds| seconds.parse::<u32>().ok()).unwrap_or(10).into())
}

impl HubSettings {
    pub fn from_environment() -> Self {
        let home = path("HF_HOME").unwrap_or_else(|| caches().join("huggingface"));
        let saved_token = || std::fs::read_to_string(path("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token"))).ok();
        let is_on = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
        Self {
            cache: path("HF_HUB_CACHE").unwrap_or_else(|| home.join("hub")),
            endpoint: variable("HF_ENDPOINT")
                .as_deref()
                .unwrap_or("https://huggingface.co")
                .trim_end_matches('/')
                .into(),
            token: variable("HF_TOKEN")
                .or_else(saved_token)
                .and_then(|text| text.split_whitespace().next().map(Into::into)),
            is_offline: variable("HF_HUB_OFFLINE").is_some_and(is_on),
            description_timeout: timeout("HF_HUB_ETAG_TIMEOUT"),
            download_timeout: timeout("HF_HUB_DOWNLOAD_TIMEOUT"),
        }
    }

    /// For messages, so without any password.
    pub fn host(&self) -> &str {
        let address = self.endpoint.split_once("://").map_or(self.endpoint.as_str(), |(_, rest)| rest);
        address.rsplit('@').next().unwrap_or(address)
    }
}
