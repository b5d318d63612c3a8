//! The Hub's three requests, and what its refusals mean.

use std::io::Read;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Body, RequestBuilder};

use super::HubSettings;
use super::cache::is_commit;
use crate::error::{Error, Result};
use crate::lab::model::diffusers::{HubFile, Listing};

const MOST_REDIRECTS: usize = 5;

pub struct Client {
    agent: Agent,
    settings: HubSettings,
    /// OWNER/NAME.
    name: String,
}

pub struct FileInfo {
    /// It names the contents, and is safe in a path.
    pub etag: String,
    pub size: u64,
}

#[derive(Deserialize)]
struct ModelInfo {
    sha: String,
    siblings: Vec<Sibling>,
    #[serde(default, rename = "cardData")]
    card: Value,
}

#[derive(Deserialize)]
struct Sibling {
    rfilename: String,
    size: Option<u64>,
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Safe in an address and in a path.
fn is_plain(part: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    !part.is_empty() && !part.starts_with('.') && part.chars().all(is_allowed)
}

impl Client {
    pub fn new(settings: &HubSettings, name: &str) -> Self {
        #[allow(deprecated, reason = "rustls prefers aws-lc, a far larger library of C to build")]
        let ciphers = rustls::crypto::ring::default_provider();
        // The system's certificates, since a school's proxy has its own.
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(ciphers.into());
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("backstep/", env!("CARGO_PKG_VERSION")))
            .accept_encoding("identity")
            .http_status_as_error(false)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost);
        Self { agent: config.build().into(), settings: settings.clone(), name: name.into() }
    }

    fn unreachable(&self, cause: ureq::Error) -> Error {
        Error::File(format!("{} cannot be reached ({cause}). Check that you are online", self.settings.host()))
    }

    pub fn unexpected_answer(&self) -> Error {
        let host = self.settings.host();
        Error::File(format!("something else came in place of {host}'s answer. Sign in to the network, and try again"))
    }

    fn send(&self, mut request: RequestBuilder<WithoutBody>, timeout: Duration) -> Result<Response<Body>> {
        let name = &self.name;
        let host = self.settings.host();
        if self.settings.is_offline {
            return Err(Error::File(format!(
                "it is not in {}, and HF_HUB_OFFLINE is set",
                self.settings.cache.display()
            )));
        }
        if let Some(token) = &self.settings.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let request = request.config().timeout_connect(Some(timeout)).timeout_per_read(Some(timeout)).build();
        let response = request.call().map_err(|cause| self.unreachable(cause))?;
        let status = response.status();
        Err(Error::File(match (status.as_u16(), header(&response, "X-Error-Code")) {
            (..=399, _) => return Ok(response),
            (_, Some("GatedRepo")) => {
                format!("{name} is gated. Accept its terms on {host}, and set HF_TOKEN to a token of the same account")
            }
            (_, Some("RevisionNotFound")) => format!("{name} has no such branch, tag or commit"),
            // To someone who is not signed in, the Hub answers 401 for a name that does not exist.
            (401 | 404, Some("RepoNotFound")) | (401, None) => {
                format!("{host} has no public model named {name}. A private one needs a valid token in HF_TOKEN")
            }
            (404, _) => format!("{host} does not have it. Check the name, and any revision"),
            (429 | 500.., _) => format!("{host} answered {status}. Try again in a few minutes"),
            _ => format!("{host} answered {status}"),
        }))
    }

    /// A mirror may state no sizes, which are then 0.
    pub fn list(&self, revision: &str) -> Result<Listing> {
        let address = format!("{}/api/models/{}/revision/{revision}?blobs=true", self.settings.endpoint, self.name);
        let response = self.send(self.agent.get(address), self.settings.description_timeout)?;
        let bytes = response.into_body().read_to_vec().map_err(|cause| self.unreachable(cause))?;
        let info = serde_json::from_slice(&bytes).ok().filter(|info: &ModelInfo| is_commit(&info.sha));
        let ModelInfo { sha, siblings, card } = info.ok_or_else(|| self.unexpected_answer())?;
        let files = siblings.into_iter().map(|file| HubFile { path: file.rfilename, size: file.size.unwrap_or(0) });
        let files = files.filter(|file| file.path.split('/').all(is_plain)).collect();
        Ok(Listing { commit: sha, licence: card["license"].as_str().map(Into::into), files })
    }

    fn address(&self, commit: &str, path: &str) -> String {
        format!("{}/{}/resolve/{commit}/{path}", self.settings.endpoint, self.name)
    }

    /// A redirect to another host is not followed, since that host has its own name for the contents.
    pub fn describe(&self, commit: &str, path: &str) -> Result<FileInfo> {
        let mut address = self.address(commit, path);
        for _ in 0..MOST_REDIRECTS {
            let request = self.agent.head(&address).config().max_redirects(0).build();
            let response = self.send(request, self.settings.description_timeout)?;
            if let Some(path) = header(&response, "Location").filter(|location| location.starts_with('/')) {
                address = Vec::from_iter(address.split('/').take(3)).join("/") + path;
                continue;
            }
            let own = |name| header(&response, name).filter(|_| response.status().is_success());
            let etag = header(&response, "X-Linked-Etag").or(own("ETag"));
            let etag = etag.map(|etag| etag.trim_start_matches("W/").trim_matches('"')).filter(|etag| is_plain(etag));
            let size = header(&response, "X-Linked-Size").or(own("Content-Length")).and_then(|size| size.parse().ok());
            let (etag, size) = etag.zip(size).ok_or_else(|| self.unexpected_answer())?;
            return Ok(FileInfo { etag: etag.into(), size });
        }
        Err(self.unexpected_answer())
    }

    /// The file's bytes from `start` on, or else from its beginning. Returns where they begin.
    pub fn read(&self, commit: &str, path: &str, start: u64, size: u64) -> Result<(u64, impl Read + use<>)> {
        let mut request = self.agent.get(self.address(commit, path));
        if start > 0 {
            request = request.header("Range", format!("bytes={start}-"));
        }
        let response = self.send(request, self.settings.download_timeout)?;
        let start = if response.status() == 206 { start } else { 0 };
        if response.body().content_length().is_some_and(|length| length != size - start) {
            return Err(self.unexpected_answer());
        }
        Ok((start, response.into_body().into_reader()))
    }
}
