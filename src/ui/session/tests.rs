use std::cell::RefCell;
use std::rc::Rc;

use super::client::Client;
use super::job_cache::JobCache;
use super::*;
use crate::diffusion::diffusers::{sampler, schedule};
use crate::diffusion::{Sampler, SamplerKind, ScheduleKind, Spacing, Variance};
use crate::lab::measure::bound::Scores;
use crate::lab::measure::decoding::Decoding;
use crate::lab::measure::gradient::Gradient;
use crate::lab::service::protocol::{Command, Event, JobEvent, JobId};
use crate::lab::{Denoiser, MeasurementKind, MeasurementRequest, MeasurementResult};

/// Notes which jobs are started and cancelled.
#[derive(Default)]
struct RecordingLab {
    started: RefCell<Vec<JobId>>,
    cancelled: RefCell<Vec<JobId>>,
}

impl LabLink for RecordingLab {
    fn send(&self, command: Command) {
        match command {
            Command::Job(_, job, _) => self.started.borrow_mut().push(job),
            Command::Cancel(job) => self.cancelled.borrow_mut().push(job),
            other => panic!("the cache sent {other:?}"),
        }
    }

    fn receive(&self) -> Option<Event> {
        None
    }

    fn restart(&self) {}
}

const FIRST: Slot = Slot::Measurement(Topic::of::<Scores>());
const SECOND: Slot = Slot::Measurement(Topic::of::<Decoding>());

fn cache() -> (Rc<RecordingLab>, JobCache) {
    let lab = Rc::new(RecordingLab::default());
    let cache = JobCache::new(&Client::new(lab.clone()), 0);
    (lab, cache)
}

fn request(item: usize) -> Option<MeasurementRequest> {
    Some(MeasurementRequest {
        denoiser: Denoiser::Exact,
        variance: Variance::Beta,
        kind: MeasurementKind::Decoding(item),
        items: None,
    })
}

fn finish(cache: &mut JobCache, job: JobId) {
    cache.take(job, JobEvent::Result(MeasurementResult::Gradient(Gradient(vec![job as f32]))));
    cache.take(job, JobEvent::Finished(None));
}

fn shown(cache: &JobCache) -> Option<&[f32]> {
    Some(&cache.measurement(Topic::of::<Scores>())?.found::<Gradient>()?.0)
}

#[test]
fn a_request_is_sent_once_and_cancelled_when_no_slot_holds_it() {
    let (lab, mut cache) = cache();
    for slot in [FIRST, FIRST, SECOND] {
        cache.want(slot, request(1));
    }
    cache.want(FIRST, request(2));
    assert_eq!([lab.started.take(), lab.cancelled.take()], [vec![1, 2], vec![]]);
    cache.want(SECOND, request(3));
    assert_eq!(lab.cancelled.take(), [1]);
    finish(&mut cache, 1);
    assert_eq!(shown(&cache), None, "a cancelled job's results are dropped");
    finish(&mut cache, 2);
    assert_eq!(shown(&cache), Some(&[2.0][..]));
    drop(cache);
    assert_eq!(lab.cancelled.take(), [3]);
}

#[test]
fn a_followed_slot_shows_its_last_result_until_the_next_has_ended() {
    let (lab, mut cache) = cache();
    cache.follow(FIRST, request(1));
    cache.follow(FIRST, request(2));
    assert_eq!(lab.started.take(), [1]);
    finish(&mut cache, 1);
    cache.follow(FIRST, request(3));
    assert_eq!(shown(&cache), Some(&[1.0][..]));
    finish(&mut cache, 2);
    assert_eq!(shown(&cache), Some(&[2.0][..]));
    assert!(!cache.is_busy() && lab.cancelled.take().is_empty());
}

#[test]
fn a_stopped_job_stays_stopped_in_its_slot_and_serves_no_other() {
    let (lab, mut cache) = cache();
    cache.want(FIRST, request(1));
    cache.stop(FIRST);
    cache.want(FIRST, request(1));
    assert!(!cache.is_busy());
    cache.want(SECOND, request(1));
    assert_eq!([lab.started.take(), lab.cancelled.take()], [vec![1, 2], vec![1]]);
}

#[test]
fn a_cursor_tells_apart_the_frames_of_one_level_also_after_its_time_is_rounded() {
    let heun = Sampler { spacing: Spacing::Karras, ..sampler(SamplerKind::Heun, 200) };
    let timeline = Timeline { visits: heun.plan(&schedule(ScheduleKind::Linear, 1000)).visits() };
    assert_eq!([timeline.steps(), timeline.last_index()], [200, 399]);
    for index in 0..=timeline.last_index() {
        let cursor = timeline.cursor(index);
        assert_eq!(timeline.index_of(Cursor { time: cursor.time.round(), ..cursor }), index);
        let corrected = index + usize::from(timeline.visits[index].predicted);
        assert_eq!(timeline.index_of(Cursor::at(cursor.time)), corrected);
    }
    for frame in [7, 5000] {
        assert_eq!(
            timeline.index_of(Cursor { time: 0.0, frame: Some(frame) }),
            399,
            "an index from another chain is ignored"
        );
    }
}
