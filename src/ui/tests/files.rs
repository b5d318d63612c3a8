//! Bringing data in, and taking work out.

use super::host::ADDRESS;
use super::*;
use crate::lab::Model;

fn labelled_table() -> String {
    let line = |row: u32| {
        let label = ["=A1", "b"][row as usize % 2];
        format!("{},{},{label}\n", 100.5 + f64::from(row * 7 % 40), f64::from(row * 3 % 40) + 0.25)
    };
    (0..40).map(line).collect()
}

/// Opens a file on a new page, and accepts what was understood of it.
fn open_afresh(app: &mut TestApp, name: &str, bytes: impl Into<Vec<u8>>) {
    app.open_with("data=moons", shrink);
    accept(app, name, bytes);
}

fn accept(app: &mut TestApp, name: &str, bytes: impl Into<Vec<u8>>) {
    app.drop_file(name, bytes);
    app.click("Use it");
    app.idle();
}

fn checkpoint(app: &mut TestApp) -> Vec<u8> {
    app.download("Save", "Checkpoint").1
}

fn text((_, bytes): host::NamedFile) -> String {
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_drawing_trains_at_once_and_travels_in_a_link() {
    let mut app = TestApp::small("spiral");
    app.click("Draw…");
    let mut counts = Vec::new();
    for (tool, down) in [("Colour 1", 0.2), ("Colour 2", 0.5), ("Colour 3", 0.8), ("Eraser", 0.8)] {
        app.click(tool);
        app.drag("Canvas", [0.1, down], [0.9, down]);
        let note = app.text_with(" of at most 3,000 points").unwrap();
        counts.push(note.split(' ').next().unwrap().parse::<usize>().unwrap());
    }
    assert!(counts[0] > 200 && counts == [1, 2, 3, 2].map(|strokes| strokes * counts[0]), "{counts:?}");
    app.click("Train on it");
    app.until(|status| status.data == "drawing" && status.step > 20);
    app.send("pause");
    app.idle();
    let drawn = app.data();
    assert_eq!((&drawn.classes, drawn.count), (&vec!["1".to_owned(), "2".to_owned()], counts[3]));

    app.click("Share");
    app.assert_shows("The trained weights: save a checkpoint for those.");
    assert!(!app.shows("Copied"));
    app.click("Copy link");
    app.assert_shows("Copied");
    let link = app.clipboard.clone();
    app.open(link.strip_prefix(ADDRESS).unwrap().strip_prefix('#').unwrap());
    assert_eq!((app.idle().step, app.data()), (0, drawn));
}

#[test]
fn a_dropped_file_is_previewed_trained_on_saved_and_opened_again() {
    let mut app = TestApp::small("moons");
    app.train(5);
    app.drop_file("broken.png", b"\x89PNG\r\n");
    app.assert_shows("cut short");
    app.drop_file("three.csv", "a,b,c\n1.5,2.5,3.5\n0.5,7.5,1.25\n");
    app.assert_shows("unclear which columns");
    app.choose("x column", "c");
    app.idle();
    app.assert_shows("with mean 2.3750, 1.0000.");

    let rows: String =
        (0..50).map(|row| format!("{row},5;{},25;{},5\r\n", row * 7 % 11, 1000 + row * 3 % 50)).collect();
    app.drop_file("mine.csv", format!("a;b;c\r\n{rows}1,5;2,5;\r\n"));
    app.assert_shows("unclear which columns");
    app.choose("y column", "c");
    assert_eq!(app.idle().data, "moons");
    assert!(!app.has("Warning"));
    app.assert_shows("Skipped 1 of 51 rows");
    app.click("Use it");
    assert_eq!(app.idle().step, 5, "nothing is replaced until the model may be discarded");
    app.click("Discard");
    assert_eq!(app.idle().data, "mine.csv");
    assert_eq!(app.data().scaling.unwrap().mean, [25.0, 1025.0]);

    app.edit(|experiment| experiment.sampler.steps = 5);
    app.train(21);
    let saved = app.download("Save", "Checkpoint");
    assert_eq!(saved.0, "mine-21.safetensors");
    let svg = text(app.download("Save loss", "Plot as SVG"));
    assert!(svg.split_once("<svg").is_some_and(|(_, body)| body.contains("<polyline")), "{svg}");
    let table = text(app.download("Save loss", "Plot as CSV"));
    let first = f64::from(app.session().training.log.losses[0]);
    assert!(table.contains(&format!("\ntraining,1,{first}\n")) && table.contains("\n\"floor, about "), "{table}");

    app.open_with("data=rings", shrink);
    app.idle();
    app.host.to_choose.replace(Some(saved));
    app.choose("Open", "Files…");
    app.idle();
    app.click("Use it");
    assert_eq!(app.idle().step, 21);
    let samples = text(app.download("Save", "Samples as CSV"));
    let mut heights: Vec<f64> =
        samples.lines().skip(1).map(|line| line.split(',').nth(1).unwrap().parse().unwrap()).collect();
    heights.sort_by(f64::total_cmp);
    assert!((heights[heights.len() / 2] - 1025.0).abs() < 15.0, "samples are in the file's own units");
}

#[test]
fn a_saved_model_samples_without_its_data_and_trains_on_with_it() {
    let mut app = TestApp::blank();
    open_afresh(&mut app, "mine.csv", labelled_table());
    // A GIF is slow to encode in a test build.
    app.edit(|experiment| experiment.sampler.steps = 2);
    app.train(30);
    let (name, saved) = app.download("Save", "Checkpoint");
    let (bundle_name, bundle) = app.download("Save", "For PyTorch");
    assert_eq!([name.as_str(), &bundle_name], ["mine-30.safetensors", "mine-30-pytorch.zip"]);
    app.train(10);
    let unbroken = checkpoint(&mut app);

    open_afresh(&mut app, &name, saved);
    app.assert_shows("To train or measure it, open its data, mine.csv.");
    app.click("Forward");
    app.assert_shows("The forward chain needs the model's data.");
    app.click("Objective");
    app.settle();
    assert!(app.has("Warning"));
    app.click("Network");
    app.click("Reverse");
    app.settle();
    app.assert_shows("This needs the model's data.");
    let csv = text(app.download("Save", "Samples as CSV"));
    assert!(csv.lines().count() == 2001 && csv.lines().nth(1).unwrap().ends_with(",'=A1"), "{}", &csv[..200]);
    for (item, start) in
        [("Samples as PNG", &b"\x89PNG"[..]), ("Chain as GIF", b"GIF89a"), ("Chain as a strip", b"\x89PNG")]
    {
        let (_, bytes) = app.download("Save", item);
        assert!(bytes.starts_with(start), "{item}");
        image::load_from_memory(&bytes).unwrap();
    }
    assert!(app.download("Save", "Samples as NPY").1.starts_with(b"\x93NUMPY"));
    accept(&mut app, "renamed.csv", labelled_table());
    app.train(10);
    assert!(checkpoint(&mut app) == unbroken);

    open_afresh(&mut app, "bundle.zip", bundle);
    app.train(10);
    assert!(checkpoint(&mut app) == unbroken);
}

#[test]
fn a_lost_lab_goes_on_from_its_snapshot_until_it_has_failed_too_often() {
    // This link's data is a drawing, which a new lab can find only in the blob store.
    let mut app = TestApp::at(&format!("s={FORMAT_1}&embed=tabs&view=explore"));
    app.train(10);
    let before = checkpoint(&mut app);
    for _ in 0..3 {
        app.host.lose_lab("it fell over.");
        assert!(app.idle().notices[0].starts_with("it fell over. It was started again"));
        app.click("OK");
        assert_eq!(app.status().notices, [""; 0]);
        assert!(checkpoint(&mut app) == before);
    }
    app.train(2);
    assert_eq!(app.status().step, Model::from_bytes(&before).unwrap().step() + 2);
    app.host.lose_lab("it fell over");
    app.until(|status| status.error.as_ref().is_some_and(|error| error.contains("has not helped")));
}

#[test]
fn a_model_finds_its_hand_chosen_columns_again() {
    let table = "a,b,c\n1.5,2.5,3.5\n0.5,7.5,1.25\n4.5,0.5,2.25\n";
    let mut app = TestApp::small("moons");
    app.drop_file("three.csv", table);
    app.choose("x column", "c");
    app.idle();
    app.click("Use it");
    app.idle();
    app.edit(|experiment| experiment.sampler.steps = 2);
    app.train(3);
    let saved = checkpoint(&mut app);
    open_afresh(&mut app, "three.safetensors", saved);
    accept(&mut app, "three.csv", table);
    app.train(1);
    assert_eq!(app.status().step, 4);
    app.click("Sample");
    app.idle();
    assert!(text(app.download("Save", "Samples as CSV")).starts_with("\u{feff}c,a\n"));
}

#[test]
fn the_preview_names_what_will_disappoint_and_lets_the_range_be_set() {
    let fixture =
        |name: &str| std::fs::read(format!("{}/tests/fixtures/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut app = TestApp::small("moons");
    for (name, warning) in [("constant_column.csv", "is constant"), ("places_one_zero.csv", "outlier in data row 601")]
    {
        app.drop_file(name, fixture(name));
        app.assert_shows(warning);
    }
    app.drop_file("digits.csv", fixture("levels_0_16.csv"));
    app.assert_shows("0 is read as black and 16 as white.");
    assert!(!app.has("Warning"));
    app.enter("White", "255");
    app.idle();
    app.assert_shows("nearly black");
    app.enter("Black", "300");
    app.idle();
    app.assert_shows("finite black below a finite white");
    app.enter("Black", "0");
    app.idle();
    app.click("Use it");
    app.idle();
    assert_eq!(app.data().reading.range, Some([0.0, 255.0]));
}

#[test]
fn the_preview_leaves_out_outliers_and_asks_about_what_is_unclear() {
    let mut app = TestApp::small("moons");
    let rows: String = (0..30).map(|row| format!("{row}.5,{}\n", row % 7)).collect();
    app.drop_file("far.csv", format!("x,y\n{rows}-9999,3\n"));
    app.assert_shows("30 points");
    app.click("Keep far outliers");
    app.idle();
    app.assert_shows("31 points");

    let zipped = |arrays: &[(&str, &[usize], Vec<u8>)]| {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for (name, shape, values) in arrays {
            zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            let sizes = shape.iter().flat_map(|&len| (len as u32).to_be_bytes());
            let idx = Vec::from_iter([0, 0, 8, shape.len() as u8].into_iter().chain(sizes).chain(values.clone()));
            std::io::Write::write_all(&mut zip, &idx).unwrap();
        }
        zip.finish().unwrap().into_inner()
    };
    let ramp = |len: usize| Vec::from_iter((0..len).map(|at| at as u8));
    app.drop_file("two.zip", zipped(&[("a", &[32, 64], ramp(2048)), ("b", &[32, 64], ramp(2048))]));
    app.assert_shows("one image or a set");
    app.click("one image");
    app.idle();
    app.assert_shows("2 32×16 grey images");
    app.click("64");
    app.idle();
    app.assert_shows("2 64×32 grey images");

    let arrays: [(_, &[usize], _); 3] =
        [("x", &[4, 8, 8], ramp(256)), ("fine_labels", &[4], ramp(4)), ("coarse_labels", &[4], vec![0, 0, 1, 1])];
    app.drop_file("both.zip", zipped(&arrays));
    app.assert_shows("which file holds the labels");
    app.choose("Labels", "coarse_labels");
    app.idle();
    app.assert_shows("2 classes");
}
