//! CIFAR-10's binary layout, which has no header: each record is a label and then the red, green and blue planes.

use super::File;
use super::array::npy;

const CLASSES: u8 = 10;
const SHAPE: [usize; 3] = [3, 32, 32];
const RECORD: usize = 1 + SHAPE[0] * SHAPE[1] * SHAPE[2];

/// The images and their labels as NPY files, if the bytes are such records.
pub fn arrays(bytes: &[u8]) -> Option<Vec<File>> {
    let (records @ [_, ..], []) = bytes.as_chunks::<RECORD>() else { return None };
    let labels: Vec<u8> = records.iter().map(|record| record[0]).collect();
    if labels.iter().any(|&label| label >= CLASSES) {
        return None;
    }
    let mut images = npy("|u1", false, &[&[records.len()], &SHAPE[..]].concat(), &[]);
    records.iter().for_each(|record| images.extend(&record[1..]));
    Some(vec![
        File { name: "data".into(), bytes: images },
        File { name: "labels".into(), bytes: npy("|u1", false, &[records.len()], &labels) },
    ])
}
