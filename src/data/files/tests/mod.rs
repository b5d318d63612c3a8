mod classes;
mod collections;
mod layouts;
mod outliers;

use std::io::{Cursor, Write as _};

use image::{DynamicImage, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage};
use rand::RngExt as _;

use super::array::npy;
use super::*;
use crate::compute::random::{Purpose, Stream};

fn open(files: Vec<(&str, Vec<u8>)>, reading: &Reading) -> Outcome<(Dataset, ReadReport)> {
    let files = files.into_iter().map(|(name, bytes)| File { name: name.into(), bytes }).collect();
    let mut report = ReadReport::default();
    Ok((read(&unpack(files)?, reading, &mut report)?, report))
}

fn one(bytes: impl Into<Vec<u8>>) -> Outcome<Dataset> {
    open(vec![("file", bytes.into())], &Reading::default()).map(|(data, _)| data)
}

fn idx(shape: &[u32], values: &[u8]) -> Vec<u8> {
    [0, 0, 8, shape.len() as u8]
        .into_iter()
        .chain(shape.iter().flat_map(|len| len.to_be_bytes()))
        .chain(values.iter().copied())
        .collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn zipped(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn a_table_saved_in_any_usual_way_gives_the_clean_files_points() {
    let mut random = Stream::new(0, Purpose::Data, 0).in_order();
    for _ in 0..1500 {
        let mut chance = |share: f64| random.random_bool(share);
        let header = chance(0.7);
        let labelled = chance(0.5);
        let index = chance(0.3);
        let title = chance(0.3);
        let quoted = chance(0.3);
        let comma = chance(0.3);
        let mark = chance(0.2);
        let delimiter = [",", ";", "\t", " "][random.random_range(0..4)];
        let end = ["\n", "\r\n", "\r"][random.random_range(0..3)];
        let label_at = random.random_range(0..3);
        let names = [["cat", "dog"], ["3", "10"]][random.random_range(0..2)];
        let mut clean = String::from(if labelled { "x,y,label\n" } else { "x,y\n" });
        let mut text = String::new();
        text += if mark { "\u{feff}" } else { "" };
        text += &if title { format!("My measurements{end}{end}") } else { String::new() };
        for row in usize::from(!header)..=random.random_range(8..40) {
            let mut number = || format!("{:.2}", random.random_range(-50.0..50.0));
            let mut cells = if row == 0 { vec!["x".into(), "y".into()] } else { vec![number(), number()] };
            let label = if row == 0 { "label" } else { names[row % 2] };
            clean += &if row == 0 {
                String::new()
            } else {
                format!("{}{}\n", cells.join(","), if labelled { format!(",{label}") } else { String::new() })
            };
            cells.iter_mut().filter(|_| comma).for_each(|cell| *cell = cell.replace('.', ","));
            labelled.then(|| cells.insert(label_at, label.into()));
            index.then(|| cells.insert(0, if row == 0 { String::new() } else { row.to_string() }));
            cells
                .iter_mut()
                .filter(|_| quoted || (comma && delimiter == ","))
                .for_each(|cell| *cell = format!("\"{cell}\""));
            text += &(cells.join(delimiter) + end);
        }
        assert_eq!(one(text.as_str()).map(|data| data.info), one(clean).map(|data| data.info), "{text}");
    }
}

#[test]
fn incomplete_rows_are_counted_and_tiny_spreads_keep_their_digits() {
    let text = "lat,lon\n52.3700001,4.8900003\nNA,4.9\n52.3700003,4.8900001\n,\n52.37,inf\n52.3700002,4.8900002\n";
    let (data, report) = open(vec![("file", text.into())], &Reading::default()).unwrap();
    assert_eq!((data.info.count, report.skipped), (3, 3));
    crate::compute::testing::assert_close(
        &data.training.item(0),
        &[1.5_f32.sqrt(), -(1.5_f32.sqrt())],
        1e-5,
        "longitude is x",
    );
    assert!((data.mean()[1] - 52.370_000_2).abs() < 1e-12);
    assert_eq!(one("3,4\n").unwrap().training.item(0), [0.0; 2]);
    assert_eq!(one("x,y\n1,5\n3,5\n").unwrap().training.values(0..2), [-1.0, 0.0, 1.0, 0.0]);
}

#[test]
fn a_spreadsheets_totals_are_no_points_and_its_negatives_keep_their_sign() {
    let clean = one("x,y\n1.5,-2\n-3.25,4\n-1200,6.5\n").unwrap().info;
    for text in [
        ",x,y\n1,1.5,-2\n2,-3.25,4\n3,-1200,6.5\nTotal,-1201.75,8.5\n",
        "x,y,\r\n1.5,-2,\r\n-3.25,4,\r\n-1200,6.5,\r\n,,\r\n-1201.75,8.5,Sum:\r\n-400.6,2.8,AVERAGE\r\n,,\r\n",
        "x,y\n1.5,(2)\n(3.25),4\n\"(1,200.00)\",6.5\n",
        "x;y\n1,5;2-\n3,25-;4\n1.200,00-;6,5\n",
        "x,y\n１．５,−2\n－３.２５,４\n-1200,6.5\n",
        "(1),(2)\n1.5,-2\n-3.25,4\n-1200,6.5\n",
    ] {
        assert_eq!(one(text).map(|data| data.info), Ok(clean.clone()), "{text}");
    }
    assert_eq!(one("name,x,y\nAnna,1.5,-2\nBen,-3.25,4\nMax,-1200,6.5\n").unwrap().info.count, 3);
    for labels in [["good", "good", "average", "average"], ["average", "good", "good", "average"]] {
        let rows: String = labels.iter().zip(1..).map(|(label, at)| format!("{at}.5,0.{at},{label}\n")).collect();
        let info = one(format!("x,y,class\n{rows}12,1,total\n")).unwrap().info;
        assert_eq!((info.count, info.classes), (4, vec!["average".into(), "good".into()]));
    }
}

#[test]
fn arrays_of_any_type_and_order_give_the_same_items() {
    let points = one("1,2\n3,5\n-4,0\n").unwrap().info;
    let rows = [1.0, 2.0, 3.0, 5.0, -4.0, 0.0_f64];
    assert_eq!(one(npy("<f8", false, &[3, 2], &rows.map(f64::to_le_bytes).concat())).unwrap().info, points);
    assert_eq!(
        one(npy(">i2", true, &[3, 2], &[1, 3, -4, 2, 5, 0].map(i16::to_be_bytes).concat())).unwrap().info,
        points
    );

    let pixels: Vec<u8> = (0..3 * 784).map(|at| (at * 7 % 256) as u8).collect();
    let as_floats = |convert: fn(f32) -> f32| {
        pixels.iter().flat_map(|&level| convert(level.into()).to_le_bytes()).collect::<Vec<u8>>()
    };
    let table: String =
        pixels.chunks(784).map(|row| row.iter().map(u8::to_string).collect::<Vec<_>>().join(",") + "\n").collect();
    for file in [
        idx(&[3, 28, 28], &pixels),
        gzip(&idx(&[3, 28, 28], &pixels)),
        npy("|u1", false, &[3, 784], &pixels),
        npy("|u1", true, &[3, 784], &(0..3 * 784).map(|at| pixels[at % 3 * 784 + at / 3]).collect::<Vec<_>>()),
        npy("<f4", false, &[3, 1, 28, 28], &as_floats(|level| level / 127.5 - 1.0)),
        npy("<f4", false, &[3, 28, 28, 1], &as_floats(|level| level / 255.0)),
        table.clone().into(),
    ] {
        assert!(one(file).unwrap().training.bytes() == pixels);
    }
    let (with_file, _) =
        open(vec![("labels", idx(&[3], &[10, 2, 10])), ("images", idx(&[3, 28, 28], &pixels))], &Reading::default())
            .unwrap();
    let in_rows =
        one(table.lines().zip([10, 2, 10]).map(|(row, label)| format!("{label},{row}\n")).collect::<String>()).unwrap();
    assert_eq!(
        (&with_file.info, with_file.info.classes.join(" "), with_file.training.labels.as_deref()),
        (&in_rows.info, "2 10".into(), Some(&[1, 0, 1][..]))
    );
    assert_eq!(Dataset::from_bytes(&with_file.to_bytes()).unwrap().training, with_file.training);
}

#[test]
fn pictures_are_upright_flattened_and_classed_by_folder() {
    let half_red = |x: u32| if x < 32 { [255, 0, 0] } else { [255; 3] };
    let plain = RgbImage::from_fn(64, 64, |x, _| Rgb(half_red(x)));
    let clear = RgbaImage::from_fn(64, 64, |x, _| Rgba(if x < 32 { [255, 0, 0, 255] } else { [0; 4] }));
    // Stored on its side, with an EXIF block that says to turn it clockwise.
    let jpeg = encoded(image::imageops::rotate270(&plain), ImageFormat::Jpeg);
    let turned = [
        &jpeg[..2],
        b"\xff\xe1\x00\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0",
        &jpeg[2..],
    ]
    .concat();
    let files = [
        ("set/b/plain.png", encoded(plain.clone(), ImageFormat::Png)),
        ("set/a/deep.png", encoded(DynamicImage::from(plain).into_rgb16(), ImageFormat::Png)),
        ("set/a/clear.png", encoded(clear, ImageFormat::Png)),
        ("set/b/turned.jpg", turned),
        ("set/b/cut.png", b"\x89PNG\r\n\x1a\n".into()),
        ("set/.DS_Store", vec![0; 9]),
        ("__MACOSX/set/a/._deep.png", vec![0; 9]),
    ];
    for files in [vec![("set.zip", zipped(&files))], files.to_vec()] {
        let (data, report) = open(files, &Reading::default()).unwrap();
        assert_eq!(
            (data.info.item_shape(), data.training.labels.as_deref(), report.skipped),
            (vec![3, 32, 32], Some(&[0, 0, 1, 1][..]), 1)
        );
        for image in data.training.bytes().chunks(3072) {
            let near = |x: usize, colour: [u8; 3]| {
                image[3 * (5 * 32 + x)..].iter().zip(colour).all(|(level, wanted)| level.abs_diff(wanted) < 6)
            };
            assert!(near(4, half_red(0)) && near(27, half_red(63)));
        }
    }
}

#[test]
fn large_images_are_shrunk_to_32_unless_a_size_up_to_64_is_chosen() {
    let values = Vec::from_iter((0..3 * 64 * 64).map(|at| (at * 7 % 251) as u8));
    let read = |reading| open(vec![("file", idx(&[3, 64, 64], &values))], &reading);
    let sized = |size| read(Reading { size, ..Reading::default() });

    let (usual, report) = sized(None).unwrap();
    assert_eq!((usual.info.item_shape(), report.finer_size()), (vec![1, 32, 32], Some(64)));
    let (whole, report) = sized(Some(64)).unwrap();
    assert_eq!((whole.training.bytes(), report.finer_size(), report.warnings.len()), (&values[..], None, 0));
    for size in [0, 30, 68, usize::MAX] {
        assert!(sized(Some(size)).unwrap_err().starts_with("size must be a multiple of 4 from 4 to 64"));
    }

    assert_eq!(read(Reading::of(&whole.info)).unwrap().0.info, whole.info);
    let (for_model, report) = read(Reading { size: Some(64), ..Reading::of(&usual.info) }).unwrap();
    assert_eq!(for_model.info, usual.info);
    assert_eq!(report.warnings, ["The choice of size does not apply to these files."]);

    // These fit the limit at their own size.
    let many = vec![("file", idx(&[40_000, 4, 4], &vec![0; 40_000 * 16]))];
    let refusal = open(many, &Reading { size: Some(64), ..Reading::default() }).unwrap_err();
    assert_eq!(refusal, "40000 64×64 grey images are over the limit of 120 MiB of pixels");
}

#[test]
fn what_is_unclear_or_past_a_limit_is_refused_by_name() {
    let mut huge_entry = zipped(&[("a.csv", b"1,2\n".into())]);
    let directory = huge_entry.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    huge_entry[directory + 24..][..4].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    for (file, cause) in [
        (Vec::new(), "empty"),
        ("a,b,c\n1.5,2.5,3.5\n2.5,1.5,0.5\n".into(), "Its columns are a, b, c"),
        ("x\ty\n1,234\t5,678\n2,345\t1,000\n".into(), "decimals or thousands"),
        ("x,y\n1,5,2,5\n3,5,4,5\n".into(), "decimal commas need quotes"),
        (
            (0..600)
                .map(|row| format!("{row}.5,1.5,c{}\n", row / 2))
                .collect::<String>()
                .replacen("0.5", "x,y,label\n0.5", 1)
                .into(),
            "256 classes",
        ),
        ("1,2\n".repeat(MAX_POINTS + 1).into(), "1,000,000 points"),
        (npy("<f4", false, &[2_000_000, 2], &[]), "1,000,000 points"),
        (npy("<f8", false, &[1 << 40, 1 << 40], &[]), "256 MiB"),
        (idx(&[200_000, 28, 28], &[]), "120 MiB"),
        (idx(&[5, 28, 28], &[0; 100]), "cut short"),
        (gzip(b"1,2\n3,4\n")[..15].into(), "cut short"),
        (huge_entry, "256 MiB"),
    ] {
        let refusal = one(file).map(|data| data.info).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_damaged_file_gives_finite_items_or_a_refusal() {
    let mut random = Stream::new(1, Purpose::Data, 0).in_order();
    let png = encoded(RgbImage::from_fn(9, 5, |x, y| Rgb([20 * x as u8, 40 * y as u8, 0])), ImageFormat::Png);
    let table = b"title\n\n,x,y,label\n0,1.5,\"2\",a\n1,3e1,4,b\n2,-5,6.25,a\n".to_vec();
    let files = [
        zipped(&[("a/b.png", png.clone())]),
        gzip(&table),
        png,
        table,
        idx(&[2, 4, 4], &[9; 32]),
        npy("<f2", false, &[4, 3], &[60; 24]),
        npy("|u1", true, &[2, 3, 4, 4], &[7; 96]),
        collections::PICKLES[0].into(),
        collections::PICKLES[2].into(),
    ];
    let mut opened = 0;
    for mut file in files.into_iter().cycle().take(9000) {
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..file.len());
            match random.random_range(0..8) {
                0 => file.truncate(at + 1),
                1..4 => file[at] = random.random(),
                _ => file[at] = b"0123459,;\"\n .\0\x01\x03"[random.random_range(0..16)],
            }
        }
        if let Ok(data) = one(file) {
            opened += 1;
            assert!(
                data.info.count > 0 && data.training.values(0..data.info.count).iter().all(|value| value.is_finite())
            );
        }
    }
    assert!((1000..6000).contains(&opened), "{opened}");
}
