//! `hub:OWNER/NAME`, against a stand-in for the Hub that has the fixture `paper` as `class/tiny`.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::diffusers::fixture;
use crate::folder::Folder;

const WEIGHTS: &str = "diffusion_pytorch_model.safetensors";
const FILES: [&str; 4] = ["model_index.json", "config.json", "scheduler_config.json", WEIGHTS];
const CUT_AT: usize = 30_000;
const MODEL: &str = "hub:class/tiny";

#[derive(Clone, Copy, Default, PartialEq)]
enum Fault {
    #[default]
    None,
    Down,
    Silent,
    SignInPage,
    Gated,
    TooLarge,
    Cut,
    /// Cut in an answer that states no length, so that it seems whole.
    CutUnseen,
    Stalled,
    /// It answers with the whole file, whatever part is asked for.
    NoRanges,
}

#[derive(Default)]
struct State {
    fault: Fault,
    endpoint: String,
    /// Counts the pushes to its branch. Every second one changes the files.
    version: u32,
    /// The method, the path and any first byte of each.
    requests: Vec<String>,
    /// Connections that are left open and unanswered.
    held: Vec<TcpStream>,
}

fn commit(version: u32) -> String {
    format!("{version:040x}")
}

impl State {
    fn contents(&self, name: &str) -> Vec<u8> {
        let bytes = std::fs::read(fixture("paper").join(name)).unwrap();
        if (self.fault, name) != (Fault::TooLarge, "config.json") {
            return bytes;
        }
        let mut config: Value = serde_json::from_slice(&bytes).unwrap();
        config["block_out_channels"] = json!([512, 1024]);
        config.to_string().into()
    }

    /// The status with the headers, and the body.
    fn answer(&self, path: &str, start: usize, has_token: bool) -> (String, Vec<u8>) {
        let refusal = |status: &str, code: &str| (format!("{status}\r\nX-Error-Code: {code}"), Vec::new());
        let etag = |name| format!("\"{}-{}\"", self.contents(name).len(), self.version / 2);
        if self.fault == Fault::SignInPage {
            return ("200 OK".into(), "<html>Sign in</html>".into());
        }
        if let Some(revision) = path.strip_prefix("/api/models/class/tiny/revision/") {
            if revision != "main?blobs=true" {
                return refusal("404 Not Found", "RevisionNotFound");
            }
            // As on a mirror, there are no sizes.
            let siblings = FILES.map(|name| json!({ "rfilename": name }));
            return ("200 OK".into(), json!({ "sha": commit(self.version), "siblings": siblings }).to_string().into());
        }
        if let Some(name) = path.strip_prefix("/store/") {
            let status = if start > 0 && self.fault != Fault::NoRanges { "206 Partial Content" } else { "200 OK" };
            let start = if status == "200 OK" { 0 } else { start };
            return (format!("{status}\r\nETag: {}", etag(name)), self.contents(name)[start..].into());
        }
        let head = match path.strip_prefix(&format!("/class/tiny/resolve/{}/", commit(self.version))) {
            None => return refusal("401 Unauthorized", "RepoNotFound"),
            Some(_) if self.fault == Fault::Gated && !has_token => return refusal("401 Unauthorized", "GatedRepo"),
            // The Hub sends a large file's readers to a whole address, and a small one's to a path.
            Some(WEIGHTS) => format!(
                "302 Found\r\nLocation: {}store/{WEIGHTS}\r\nX-Linked-Etag: {}\r\nX-Linked-Size: {}",
                self.endpoint,
                etag(WEIGHTS),
                self.contents(WEIGHTS).len()
            ),
            Some(name) => format!("307 Temporary Redirect\r\nLocation: /store/{name}"),
        };
        (head, Vec::new())
    }

    fn serve(&mut self, mut stream: TcpStream) {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let lines = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let (method, path) = lines[0].trim_end_matches(" HTTP/1.1").split_once(' ').unwrap();
        let start = lines.iter().find_map(|line| line.strip_prefix("range: bytes=")?.strip_suffix('-')?.parse().ok());
        self.requests.push(format!("{method} {path} {start:?}"));
        let has_token = lines.contains(&"authorization: Bearer made-up".into());
        let (mut head, mut body) = self.answer(path, start.unwrap_or(0), has_token);
        if (self.fault, method) != (Fault::CutUnseen, "GET") {
            head += &format!("\r\nContent-Length: {}", body.len());
        }
        match (method, self.fault) {
            ("HEAD", _) => body.clear(),
            (_, Fault::Cut | Fault::CutUnseen | Fault::Stalled) => body.truncate(CUT_AT),
            _ => {}
        }
        if !matches!(self.fault, Fault::Down | Fault::Silent) {
            let _ = stream.write_all(&[format!("HTTP/1.1 {head}\r\nConnection: close\r\n\r\n").into(), body].concat());
        }
        if matches!(self.fault, Fault::Silent | Fault::Stalled) {
            self.held.push(stream);
        }
    }
}

struct StandIn {
    state: Arc<Mutex<State>>,
    endpoint: String,
    folder: Folder,
}

impl StandIn {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}/", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { endpoint: endpoint.clone(), ..State::default() }));
        let shared = state.clone();
        std::thread::spawn(move || {
            listener.incoming().for_each(|stream| shared.lock().unwrap().serve(stream.unwrap()))
        });
        Self { state, endpoint, folder: Folder::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Its standard output if it succeeded, and its standard error. It sees none of the tester's own variables.
    fn run(&self, arguments: &str, variables: &[(&str, &str)]) -> (Option<String>, String) {
        self.state().requests.clear();
        let mut command = self.folder.command(arguments);
        command.env_clear().env("HF_HOME", "home").env("HF_ENDPOINT", &self.endpoint).envs(variables.iter().copied());
        let output = command.output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert!(!errors.contains("panicked"), "{errors}");
        (output.status.success().then(|| String::from_utf8(output.stdout).unwrap()), errors)
    }

    /// The commit that opens.
    fn open(&self, model: &str, variables: &[(&str, &str)]) -> String {
        let (out, errors) = self.run(&format!("inspect {model}"), variables);
        let report: Value = serde_json::from_str(&out.expect(&errors)).unwrap();
        assert_eq!(report["source"]["name"], "class/tiny");
        report["source"]["revision"].as_str().unwrap().into()
    }

    fn refuse(&self, model: &str, variables: &[(&str, &str)], cause: &str) {
        let (out, errors) = self.run(&format!("inspect {model}"), variables);
        assert!(out.is_none() && errors.contains(cause), "{errors}");
    }

    fn was_asked_for(&self, text: &str) -> bool {
        self.state().requests.iter().any(|request| request.contains(text))
    }
}

const OFFLINE: &[(&str, &str)] = &[("HF_HUB_OFFLINE", "1")];

#[test]
fn a_model_is_downloaded_once_into_the_standard_cache_and_then_opens_offline() {
    let hub = StandIn::new();
    hub.refuse(MODEL, OFFLINE, "HF_HUB_OFFLINE is set");
    assert!(!hub.was_asked_for("/"));
    let sample = |model: &str| {
        let (out, errors) =
            hub.run(&format!("sample {model} --count 1 --steps 2 --variance beta --backend cpu --out a.npy"), &[]);
        assert!(out.is_some(), "{errors}");
        (hub.folder.read("a.npy"), errors)
    };
    let (downloaded, errors) = sample(MODEL);
    assert!(errors.contains("Downloading class/tiny (0.1 MB) from 127.0.0.1"), "{errors}");
    let cache = "home/hub/models--class--tiny";
    assert_eq!(hub.folder.read(&format!("{cache}/refs/main")), commit(0).as_bytes());
    assert_eq!(sample(&format!("{cache}/snapshots/{}", commit(0))).0, downloaded);
    assert_eq!(sample(MODEL), (downloaded, String::new()));
    assert!(!hub.was_asked_for("/resolve/"));

    let moved = [("HF_HOME", "elsewhere"), ("HF_HUB_CACHE", "home/hub"), OFFLINE[0]];
    for (model, variables) in [(MODEL, &moved[..]), (&format!("{MODEL}@{}", commit(0)), &[])] {
        assert_eq!(hub.open(model, variables), commit(0));
        assert!(!hub.was_asked_for("/"));
    }
    hub.state().version = 1;
    assert_eq!(hub.open(MODEL, &[]), commit(1));
    assert!(!hub.was_asked_for("GET /store/"));
    hub.state().fault = Fault::Down;
    let (out, errors) = hub.run(&format!("inspect {MODEL}"), &[]);
    assert!(out.is_some() && errors.contains("warning: using the cached class/tiny"), "{errors}");
}

#[test]
fn each_refusal_names_its_cause_and_costs_no_download() {
    let hub = StandIn::new();
    for (fault, model, cause) in [
        (Fault::None, "hub:tiny", "OWNER/NAME"),
        (Fault::None, "hub:class/other", "has no public model named class/other"),
        (Fault::None, "hub:class/tiny@v2", "class/tiny has no such branch"),
        (Fault::Down, MODEL, "Check that you are online"),
        (Fault::SignInPage, MODEL, "Sign in to the network"),
        (Fault::Gated, MODEL, "class/tiny is gated"),
        (Fault::TooLarge, MODEL, "and the limit is 256 MiB"),
    ] {
        hub.state().fault = fault;
        hub.refuse(model, &[], cause);
        assert!(!hub.was_asked_for(&format!("GET /store/{WEIGHTS}")));
    }
    hub.state().fault = Fault::Silent;
    hub.refuse(MODEL, &[("HF_HUB_ETAG_TIMEOUT", "1")], "cannot be reached");

    hub.state().fault = Fault::Gated;
    hub.state().version = 1;
    hub.open(MODEL, &[("HF_TOKEN", "made-up")]);
    hub.state().version = 2;
    hub.folder.write("home/token", "made-up\n");
    assert_eq!(hub.open(MODEL, &[]), commit(2));
}

#[test]
fn a_cut_download_goes_on_from_its_end_and_leaves_the_older_model_in_use() {
    let hub = StandIn::new();
    hub.open(MODEL, &[]);
    for (version, fault, seconds, next) in [
        (2, Fault::Cut, "60", Fault::None),
        (4, Fault::CutUnseen, "60", Fault::NoRanges),
        (6, Fault::Stalled, "2", Fault::None),
    ] {
        hub.state().version = version;
        hub.state().fault = fault;
        hub.refuse(MODEL, &[("HF_HUB_DOWNLOAD_TIMEOUT", seconds)], &format!("the download of {WEIGHTS} was cut off"));
        assert_eq!(hub.open(MODEL, OFFLINE), commit(version - 2));
        hub.state().fault = next;
        assert_eq!(hub.open(MODEL, &[]), commit(version));
        assert!(hub.was_asked_for(&format!("GET /store/{WEIGHTS} Some({CUT_AT})")));
        let path = format!("home/hub/models--class--tiny/snapshots/{}/{WEIGHTS}", commit(version));
        assert_eq!(hub.folder.read(&path), hub.state().contents(WEIGHTS));
    }
}
