//! Where a file keeps its values, and which of them are black and white.

use super::*;

/// A bright square on black, 8×8, whose place goes with the image's number.
fn square(image: usize) -> Vec<u8> {
    let corner = 1 + image % 3;
    (0..64)
        .map(|at| 255 * u8::from([at / 8, at % 8].iter().all(|place| (corner..corner + 3).contains(place))))
        .collect()
}

fn squares(count: usize) -> Vec<u8> {
    (0..count).flat_map(square).collect()
}

fn joined(values: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    Vec::from_iter(values.into_iter().map(|value| value.to_string())).join(separator)
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|row| line(row) + "\n").collect()
}

#[test]
fn the_label_is_found_at_either_end_of_a_sorted_file_and_beside_a_cell_of_pixels() {
    let class = |row: usize| row / 350;
    let layouts: [&dyn Fn(usize) -> String; 5] = [
        &|row| format!("{},{}", class(row), joined(square(row), ",")),
        &|row| format!("{},{}", joined(square(row), ","), class(row)),
        &|row| format!("{},{},{}", joined(square(row), ","), 1 - class(row), class(row)),
        &|row| format!("{},{}", class(row), joined(square(row), " ")),
        &|row| format!("\"[{}]\",{}", joined(square(row), ", "), class(row)),
    ];
    for layout in layouts {
        let data = one(lines(700, layout)).unwrap();
        assert!(data.training.bytes() == squares(700), "{}", layout(0));
        assert!(data.training.labels.unwrap().iter().enumerate().all(|(row, &label)| label as usize == class(row)));
    }
}

#[test]
fn a_damaged_first_row_is_counted_and_is_no_header() {
    let table = lines(9, |row| format!("{},{}", joined(square(row), ","), row % 3));
    for damage in ["#REF!", "oops"] {
        let (data, report) = open(vec![("file", table.replacen('0', damage, 1).into())], &Reading::default()).unwrap();
        assert_eq!((data.info.count, data.info.classes.len(), report.skipped), (8, 3, 1), "{damage}");
    }
    for header in ["", "a,b\n", "# a,b\n", "#a,b\n"] {
        for row in ["#REF!,2", "#N/A,#N/A", "1,#DIV/0!", "####,2", "#1.5,2"] {
            let text = format!("{header}{row}\n1.5,2\n3,4.5\n5,1\n");
            let (data, report) = open(vec![("file", text.clone().into())], &Reading::default()).unwrap();
            let x = (!header.is_empty()).then(|| "a".to_owned());
            assert_eq!((data.info.count, report.skipped, &data.info.columns[0]), (3, 1, &x), "{text}");
        }
    }
    assert_eq!(one("#red,1.5,2\nblue,3,4.5\n#red,5,1\n").unwrap().info.count, 3);
}

#[test]
fn values_in_a_narrow_band_are_their_own_range_unless_the_usual_one_loses_nothing() {
    let band = |low: f32, high: f32| {
        let values = Vec::from_iter((0..256_u16).map(|level| low + (high - low) * f32::from(level) / 255.0));
        one(npy("<f4", false, &[4, 8, 8], bytemuck::cast_slice(&values))).unwrap().training.bytes().to_vec()
    };
    let ramp = Vec::from_iter(0..=255_u8);
    for [low, high] in [[275.0, 305.0], [-0.03, 0.04], [-305.0, -275.0], [0.0, 1e-6]] {
        assert_eq!(band(low, high), ramp, "{low} to {high}");
    }
    assert_eq!([band(0.4, 0.6)[0], band(0.4, 0.6)[255]], [102, 153]);
    let dim = Vec::from_iter((0..128).map(|at| 100 + at % 9));
    assert_eq!(one(npy("|u1", false, &[2, 8, 8], &dim)).unwrap().training.bytes(), dim);
    let thermal = image::ImageBuffer::from_fn(16, 16, |x, y| image::Luma([30_000 + (16 * y + x) as u16]));
    assert_eq!(one(encoded(thermal, ImageFormat::Png)).unwrap().training.bytes(), ramp);
}

#[test]
fn a_set_has_one_background() {
    let sprite = |ink: u8| RgbaImage::from_fn(8, 8, |x, _| Rgba(if x > 3 { [ink, ink, ink, 255] } else { [0; 4] }));
    let corners = |inks: [u8; 4], background| {
        let names = ["train/0.png", "train/1.png", "train/2.png", "test/3.png"];
        let files = names.into_iter().zip(inks.map(|ink| encoded(sprite(ink), ImageFormat::Png))).collect();
        let (data, _) = open(files, &Reading { background, ..Reading::default() }).unwrap();
        Vec::from_iter([data.training.bytes(), data.held_out.bytes()].concat().into_iter().step_by(64))
    };
    assert_eq!(corners([90, 240, 30, 250], None), [255; 4]);
    assert_eq!(corners([255, 240, 30, 30], None), [0; 4]);
    assert_eq!(corners([90, 240, 30, 250], Some(Background::Black)), [0; 4]);
    let stack = [250, 240, 30].map(|ink| sprite(ink).into_raw()).concat();
    assert_eq!(one(npy("|u1", false, &[3, 8, 8, 4], &stack)).unwrap().training.bytes()[128], 0);
}

#[test]
fn a_row_of_colour_is_read_in_either_order() {
    let colour = |image: usize, pixel: usize, channel: usize| square(image)[pixel] / 5 + [200, 100, 0][channel];
    let expected = Vec::from_iter((0..4 * 192).map(|at| colour(at / 192, at % 192 / 3, at % 3)));
    let planar = Vec::from_iter((0..4 * 192).map(|at| colour(at / 192, at % 64, at % 192 / 64)));
    for values in [&expected, &planar] {
        let table = lines(4, |row| joined(&values[192 * row..][..192], ","));
        for file in [table.into(), npy("|u1", false, &[4, 192], values)] {
            assert!(one(file).unwrap().training.bytes() == expected);
        }
    }
}

#[test]
fn white_is_white_at_any_depth() {
    for white in [1.0, 1.05, 15.0, 16.0, 255.0, 1023.0, 4095.0, 65_535.0_f32] {
        let values = Vec::from_iter(squares(3).into_iter().map(|level| f32::from(level) / 255.0 * white));
        let table = lines(3, |row| joined(&values[64 * row..][..64], ","));
        for file in [table.into(), npy("<f4", false, &[3, 8, 8], bytemuck::cast_slice(&values))] {
            assert!(one(file).unwrap().training.bytes() == squares(3), "{white}");
        }
    }
    let ten_bits =
        image::ImageBuffer::from_fn(8, 8, |x, y| image::Luma([u16::from(square(0)[(8 * y + x) as usize] > 0) * 1023]));
    assert!(one(encoded(ten_bits, ImageFormat::Png)).unwrap().training.bytes() == square(0));
}

#[test]
fn nearly_black_pictures_are_named_and_a_range_brightens_them() {
    let faint = image::GrayImage::from_raw(8, 8, square(0).iter().map(|level| level / 15).collect()).unwrap();
    let files = || vec![("faint.png", encoded(faint.clone(), ImageFormat::Png))];
    assert!(open(files(), &Reading::default()).unwrap().1.warnings[0].contains("nearly black"));
    let (data, report) = open(files(), &Reading { range: Some([0.0, 17.0]), ..Reading::default() }).unwrap();
    assert!(data.training.bytes() == square(0) && report.warnings.is_empty());
}

#[test]
fn every_picture_format_gives_the_same_pixels() {
    let picture = DynamicImage::from(image::GrayImage::from_raw(8, 8, square(1)).unwrap()).into_rgb8();
    for format in [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Gif, ImageFormat::Bmp] {
        assert!(one(encoded(picture.clone(), format)).unwrap().training.bytes() == square(1), "{format:?}");
    }
    assert_eq!(one("BMI,age\n21.5,30.5\n25.5,41.5\n").unwrap().info.count, 2);
}

#[test]
fn comments_arff_headers_line_breaks_and_odd_spaces_change_nothing() {
    let clean = one("x,y,label\n1.5,2,red fox\n3,4.5,owl\n5,1,red fox\n").unwrap().info;
    for text in [
        "# \"Birds, and foxes\n# 3, 2, 1\n# x,y,label\n1.5,2,red fox\n# 7,8,9\n3,4.5,owl\n5,1,red fox\n",
        "% 1, 2\n@relation r\n@attribute x real\n@attribute 'y' real\n@attribute class {owl}\n@data\n\
         1.5,2,'red fox'\n3,4.5,owl\n% 4,4\n5,1,'red fox'\n",
        "x,y,label\n1.5,2,red\u{a0}fox\n3,4.5,owl\u{a0}\n5,1,\u{200b}red fox\n",
        "x,y,label,note\n1.5,2,red fox,\n3,4.5,owl,\n5,1,red fox,\"seen\ntwice\"\n",
    ] {
        assert_eq!(one(text).map(|data| data.info), Ok(clean.clone()), "{text}");
    }
    assert_eq!(one("x,y,label\n1,2,a\n3,4,\"b\nc\"").unwrap().info.classes, ["a", "b\nc"]);
}

#[test]
fn a_refusal_gives_the_true_cause() {
    for (file, cause) in [
        (Vec::from("1,".repeat(5 << 20)), "line 1 is over the limit of 8 MiB for a row"),
        ("x,y,label\n1,2,a\n3,4,\"b\n5,6,c\n".into(), "a quote opened in line 3 is never closed"),
        ("[{\"x\": 1}]".into(), "looks like JSON"),
        (b"II*\0\x08\0\0\0".into(), "a Tiff image"),
    ] {
        let refusal = one(file).map(|data| data.info).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
