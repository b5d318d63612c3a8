//! Sets that come as many arrays, in archives or in pickles.

use super::classes::classes;
use super::*;

pub const PICKLES: [&[u8]; 3] = [
    include_bytes!("../../../../tests/fixtures/pickles/protocol_2.pkl"),
    include_bytes!("../../../../tests/fixtures/pickles/protocol_4.pkl"),
    include_bytes!("../../../../tests/fixtures/pickles/protocol_5.pkl"),
];

fn filled(shape: &[usize], level: u8) -> Vec<u8> {
    npy("|u1", false, shape, &vec![level; shape.iter().product()])
}

fn labels(values: &[u8]) -> Vec<u8> {
    npy("|u1", false, &[values.len()], values)
}

fn npz(array: Vec<u8>) -> Vec<u8> {
    zipped(&[("arr_0.npy", array)])
}

fn tarred(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    tar.into_inner().unwrap()
}

#[test]
fn an_array_for_each_image_gives_the_pictures_pixels() {
    for [height, width, channels] in [[64, 64, 1], [28, 28, 1], [32, 32, 3], [60, 80, 1], [30, 40, 3]] {
        let level = |image: usize, [y, x, channel]: [usize; 3]| (50 * image + 2 * y + x + 60 * channel) as u8;
        let values = |image, place: &dyn Fn(usize) -> [usize; 3]| {
            Vec::from_iter((0..height * width * channels).map(|at| level(image, place(at))))
        };
        let last = |image| values(image, &|at| [at / channels / width, at / channels % width, at % channels]);
        let first = |image| values(image, &|at| [at / width % height, at % width, at / width / height]);
        let picture = |image| {
            let colour =
                |x, y| Rgb([0, 1, 2].map(|channel| level(image, [y as usize, x as usize, channel % channels])));
            encoded(RgbImage::from_fn(width as u32, height as u32, colour), ImageFormat::Png)
        };
        let read = |file: &dyn Fn(usize) -> Vec<u8>| {
            let names = ["train/cat/0", "train/cat/1", "train/dog/2", "test/dog/3"];
            let (data, _) = open(names.into_iter().zip((0..4).map(file)).collect(), &Reading::default()).unwrap();
            (data.info, data.held_out)
        };
        let expected = read(&picture);
        assert_eq!((expected.0.count, expected.0.classes.len(), expected.1.count()), (3, 2, 1));
        let shape = [height, width, channels];
        let bare = &shape[..if channels == 1 { 2 } else { 3 }];
        assert!(read(&|image| npy("|u1", false, bare, &last(image))) == expected, "{shape:?}");
        assert!(read(&|image| npy("|u1", false, &[channels, height, width], &first(image))) == expected, "{shape:?}");
    }
}

#[test]
fn arrays_that_could_be_images_or_sets_are_asked_about() {
    let count = |shapes: [&[usize]; 2], each_array| {
        let files = vec![("a.npy", filled(shapes[0], 9)), ("b.npy", filled(shapes[1], 200))];
        open(files, &Reading { each_array, ..Reading::default() }).map(|(data, _)| data.info.count)
    };
    assert!(count([&[48, 64]; 2], None).unwrap_err().contains("one image or a set"));
    assert_eq!(count([&[48, 64]; 2], Some(ArrayContents::Image)), Ok(2));
    assert_eq!(count([&[48, 64]; 2], Some(ArrayContents::Set)), Ok(96));
    assert_eq!(count([&[48, 64], &[50, 64]], None), Ok(98));
    assert_eq!(count([&[500, 784]; 2], None), Ok(1000));
    assert_eq!(count([&[3, 8, 8], &[2, 8, 8]], None), Ok(5));
    assert_eq!(count([&[48, 64], &[40, 50]], None), Ok(2));
}

#[test]
fn labels_find_their_own_images_in_whatever_order_the_files_come() {
    let images = |first: u8| npy("|u1", false, &[2, 8, 8], &[[first; 64], [255 - first; 64]].concat());
    for names in [
        ["x_train.npz", "y_train.npz", "x_test.npz", "y_test.npz"],
        ["x_2.npz", "y_2.npz", "x_10.npz", "y_10.npz"],
        ["north_images.npz", "labels_north.npz", "images_south.npz", "a_south_labels.npz"],
    ] {
        let arrays = [images(0), labels(&[0, 1]), images(255), labels(&[1, 0])];
        let mut files = Vec::from_iter(names.into_iter().zip(arrays.map(npz)));
        for turn in 0..5 {
            files.rotate_left(1);
            let files = if turn == 4 { vec![("all.zip", zipped(&files))] } else { files.clone() };
            let (data, _) = open(files, &Reading::default()).unwrap();
            let all = data.training.followed_by(&data.held_out);
            let bright = Vec::from_iter(all.bytes().iter().step_by(64).map(|&level| u32::from(level > 127)));
            assert_eq!((all.count(), all.labels.as_deref()), (4, Some(&bright[..])), "{names:?}");
            assert_eq!(data.held_out.count(), if names[0] == "x_train.npz" { 2 } else { 0 });
        }
    }
}

#[test]
fn an_archive_among_others_keeps_its_name() {
    let set = |count| filled(&[count, 8, 8], 200);
    let named = |count| zipped(&[("images.npy", set(count))]);
    assert_eq!(
        classes(vec![("s/cat.npz", npz(set(2))), ("s/dog.npz", npz(set(5)))]),
        ["cat cat dog dog dog dog dog", ""]
    );
    assert_eq!(classes(vec![("cat.npz", named(2)), ("dog.npz", named(2))]), ["cat cat dog dog", ""]);
    assert_eq!(classes(vec![("batch_1.npz", named(2)), ("batch_2.npz", named(2))]), ["- - - -", ""]);
    let each = |class| zipped(&[("image.npy", filled(&[8, 8], 200)), ("label.npy", npy("|u1", false, &[], &[class]))]);
    assert_eq!(classes(vec![("0.npz", each(7)), ("1.npz", each(4)), ("2.npz", each(7))]), ["7 4 7", ""]);

    let picture = || encoded(RgbImage::new(4, 4), ImageFormat::Png);
    let animals = || zipped(&[("cat/0.png", picture()), ("dog/0.png", picture())]);
    assert_eq!(classes(vec![("train.zip", animals()), ("test.zip", animals())]), ["cat dog", "cat dog"]);
    let flat = || tarred(&[("./0.png", picture())]);
    assert_eq!(classes(vec![("cat.tar", flat()), ("dog.tar.gz", gzip(&flat()))]), ["cat dog", ""]);
    assert_eq!(classes(vec![("x.idx", set(2)), ("x.idx.gz", gzip(&set(2)))]), ["- -", ""]);
}

#[test]
fn arrays_beside_the_images_are_passed_over_unless_they_are_labels() {
    let fractions = |len: usize| Vec::from_iter((0..len).flat_map(|at| (at as f32 / 7.0).to_le_bytes()));
    let with = |others: &[(&str, Vec<u8>)]| {
        vec![("set.npz", zipped(&[&[("arr_0.npy", filled(&[4, 8, 8], 99))], others].concat()))]
    };
    let extras = [
        ("mu.npy", npy("<f4", false, &[24], &fractions(24))),
        ("sigma.npy", npy("<f4", false, &[64, 64], &fractions(4096))),
        ("weight.npy", npy("<f4", false, &[4], &fractions(4))),
        ("latents_classes.npy", filled(&[4, 6], 2)),
        ("metadata.npy", npy("|O", false, &[], b"\x80\x02}.")),
    ];
    let (data, report) = open(with(&extras), &Reading::default()).unwrap();
    assert_eq!((data.info.count, data.info.classes.len(), report.warnings), (4, 0, vec![]));
    assert_eq!(classes(with(&[&extras[..], &[("arr_1.npy", labels(&[1, 0, 1, 1]))]].concat())), ["1 0 1 1", ""]);

    let two = with(&[("coarse_labels.npy", labels(&[0, 0, 1, 1])), ("fine_labels.npy", labels(&[5, 6, 7, 7]))]);
    assert!(open(two.clone(), &Reading::default()).unwrap_err().contains("coarse_labels.npy or fine_labels.npy"));
    let choose = |name: &str| open(two.clone(), &Reading { label_file: Some(name.into()), ..Reading::default() });
    assert_eq!(choose("fine_labels").unwrap().0.info.classes, ["5", "6", "7"]);
    assert!(choose("absent.txt").unwrap_err().contains("no file of labels called absent.txt"));
}

#[test]
fn a_pickle_of_any_protocol_gives_its_arrays_and_runs_nothing() {
    for pickle in PICKLES {
        assert_eq!(one(pickle).unwrap().training.bytes(), Vec::from_iter(0..=255));
        assert_eq!(classes(vec![("file", pickle.into())]), ["3 300 3 -1", ""]);
    }
    let call = b"\x80\x02cbuiltins\nprint\nX\x02\0\0\0hi\x85R.";
    let list_in_itself = b"\x80\x02]q\0h\0a.";
    for pickle in [&call[..], list_in_itself, &PICKLES[0][..300]] {
        assert!(one(pickle).unwrap_err().contains("a pickle that is damaged, or holds no plain NumPy array"));
    }
}

/// A batch as Python 2 pickled it.
fn python_batch(labels: &[u8], pixels: &[u8]) -> Vec<u8> {
    [
        &b"\x80\x02}q\x01(U\x04dataq\x02cnumpy.core.multiarray\n_reconstruct\nq\x03cnumpy\nndarray\nq\x04K\0\x85U\x01b\x87Rq\x05(K\x01M"[..],
        &(labels.len() as u16).to_le_bytes(),
        b"M\0\x0c\x86cnumpy\ndtype\nq\x06U\x02u1K\0K\x01\x87Rq\x07(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\0tb\x89T",
        &(pixels.len() as u32).to_le_bytes(),
        pixels,
        b"tbU\x06labels](",
        &Vec::from_iter(labels.iter().flat_map(|&label| [b'K', label])),
        b"eu.",
    ]
    .concat()
}

#[test]
fn cifar_is_read_in_both_layouts_and_beside_its_own_download() {
    let planes = |&label: &u8| (0..3072).map(move |at: usize| (at % 32) as u8 + [20 * label, 100, 200][at / 1024]);
    let python = |labels: &[u8]| python_batch(labels, &Vec::from_iter(labels.iter().flat_map(planes)));
    let binary =
        |labels: &[u8]| Vec::from_iter(labels.iter().flat_map(|label| [*label].into_iter().chain(planes(label))));
    let batches = |batch: &dyn Fn(&[u8]) -> Vec<u8>, meta: &[u8]| {
        vec![
            ("cifar-10/batches.meta", meta.to_vec()),
            ("cifar-10/data_batch_1", batch(&[9, 0, 4])),
            ("cifar-10/data_batch_2", batch(&[4, 9, 0])),
            ("cifar-10/test_batch", batch(&[0, 9])),
        ]
    };
    let pickled = batches(&python, b"\x80\x02}(U\x0blabel_names](U\x03catU\x03dogU\x03owleu.");
    let download = ("cifar-10-python.tar.gz", gzip(&tarred(&pickled)));
    let beside = [pickled.clone(), vec![download.clone()]].concat();
    for files in [pickled, vec![download], beside, batches(&binary, b"cat\ndog\nowl\n")] {
        let (data, report) = open(files.clone(), &Reading::default()).unwrap();
        assert_eq!((&data.training.bytes()[..6], report.warnings), (&[180, 100, 200, 181, 101, 201][..], vec![]));
        assert_eq!(classes(files), ["9 0 4 4 9 0", "0 9"]);
    }
}
