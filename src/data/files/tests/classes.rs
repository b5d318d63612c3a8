//! Labels and splits, in the ways that sets are handed around.

use super::*;

fn picture() -> Vec<u8> {
    encoded(RgbImage::from_fn(4, 4, |x, _| Rgb([80 * x as u8; 3])), ImageFormat::Png)
}

/// The class of each training item, and of each held-out one.
pub fn classes(files: Vec<(&str, Vec<u8>)>) -> [String; 2] {
    let (data, _) = open(files, &Reading::default()).unwrap();
    let stored = Dataset::from_bytes(&data.to_bytes()).unwrap();
    assert!(stored.training == data.training && stored.held_out.bytes() == data.held_out.bytes());
    [&data.training, &data.held_out].map(|items| {
        let name = |item: usize| items.labels.as_ref().map_or("-", |labels| &data.info.classes[labels[item] as usize]);
        Vec::from_iter((0..items.count()).map(name)).join(" ")
    })
}

#[test]
fn folders_are_classes_unless_they_are_splits() {
    for (folders, expected) in [
        (&["s/test", "s/train", "s/train"][..], ["- -", "-"]),
        (&["s/test/cat", "s/train/cat", "s/train/dog", "s/val/dog"], ["cat dog", "dog cat"]),
        (&["s/cat/test", "s/cat/train", "s/dog/train"], ["cat dog", "cat"]),
        (&["s/a/1", "s/a/2", "s/b/1"], ["a/1 a/2 b", ""]),
        (&["s/cat/images", "s/dog/images"], ["cat dog", ""]),
        (&["s/cat", "s/cat/more", "s/dog"], ["cat cat dog", ""]),
        (&["s/bus", "s/train"], ["bus train", ""]),
        (&["s/00000", "s/00000", "s/00001"], ["- - -", ""]),
        (&["s/00001", "s/00000"], ["00000 00001", ""]),
        (&["s/shard_0", "s/shard_1"], ["- -", ""]),
        (&["s/part1/cat", "s/part1/dog", "s/part2/cat"], ["cat dog cat", ""]),
    ] {
        let names = Vec::from_iter(folders.iter().enumerate().map(|(index, folder)| format!("{folder}/{index}.png")));
        assert_eq!(classes(names.iter().map(|name| (name.as_str(), picture())).collect()), expected, "{folders:?}");
    }
}

#[test]
fn labels_in_a_file_of_their_own_are_numbers_one_hot_or_text() {
    let images = || ("images.npy", npy("|u1", false, &[4, 8, 8], &[200; 256]));
    for labels in [
        ("labels.npy", npy("|u1", false, &[4], &[1, 0, 2, 1])),
        ("labels.npy", npy("|u1", false, &[4, 3], &[0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0])),
        ("labels.txt", "1\r\n0\r\n2\r\n1\r\n".into()),
        ("labels.csv", "id,label\n0,1\n1,0\n2,2\n3,1\n".into()),
        ("y.txt", "1.0 0.0 2.0 1.0".into()),
    ] {
        assert_eq!(classes(vec![images(), labels]), ["1 0 2 1", ""]);
    }
    let table = ("labels.csv", "file,label\nb.png,dog\na.png,cat\n".into());
    assert_eq!(classes(vec![("a.png", picture()), ("b.png", picture()), table]), ["cat dog", ""]);

    let reading = Reading { label_file: Some("short.txt".into()), ..Reading::default() };
    let refusal = open(vec![images(), ("short.txt", "1\n0\n".into())], &reading).unwrap_err();
    assert!(refusal.contains("it has 2 labels, and there are 4 items"), "{refusal}");
}

#[test]
fn several_arrays_are_classes_or_splits_by_their_names() {
    let images = |name, count| (name, npy("|u1", false, &[count, 8, 8], &vec![200; 64 * count]));
    let labels = |name, values: &[u8]| (name, npy("|u1", false, &[values.len()], values));
    assert_eq!(classes(vec![images("cat.npy", 2), images("dog.npy", 1)]), ["cat cat dog", ""]);
    assert_eq!(classes(vec![images("batch_1.npy", 2), images("batch_2.npy", 1)]), ["- - -", ""]);
    let keras = vec![
        images("x_train.npy", 3),
        labels("y_train.npy", &[5, 7, 5]),
        images("x_test.npy", 2),
        labels("y_test.npy", &[7, 5]),
    ];
    assert_eq!(classes(keras), ["5 7 5", "7 5"]);
}

#[test]
fn held_out_points_are_in_the_training_points_units() {
    let in_two = vec![("train.csv", "x,y\n1,10\n3,30\n".into()), ("test.csv", "x,y\n5,0\n".into())];
    let in_one = vec![("all.csv", "x,y,split\n1,10,train\n5,0,test\n3,30,train\n".into())];
    for files in [in_two, in_one] {
        let (data, _) = open(files, &Reading::default()).unwrap();
        assert_eq!((data.info.count, data.held_out.item(0)), (2, vec![3.0, -2.0]));
    }
}

#[test]
fn lists_beside_pictures_give_their_classes_and_splits() {
    let with = |list: (&'static str, &str)| {
        let pictures = ["0/a.png", "0/b.png", "1/c.png", "1/d.png"].map(|name| (name, picture()));
        pictures.into_iter().chain([(list.0, list.1.into())]).collect::<Vec<_>>()
    };
    let manifest = r#"{"labels": [["1/d.png", 7], ["0/a.png", 7], ["0/b.png", 5], ["1/c.png", 5]]}"#;
    assert_eq!(classes(with(("dataset.json", manifest))), ["7 5 5 7", ""]);
    assert_eq!(classes(with(("dataset.json", r#"{"labels": null}"#))), ["- - - -", ""]);
    assert_eq!(classes(with(("dataset.json", r#"{"title": "mine"}"#))), ["0 0 1 1", ""]);

    let flat = |list| Vec::from_iter(with(list).into_iter().map(|(name, bytes)| (names::own_name(name), bytes)));
    for (list, expected) in [
        (("list.csv", "image_id,partition\na.png,0\nb.png,0\nc.png,1\nd.png,2\n"), ["- -", "- -"]),
        (("list_eval_partition.txt", "a.png 0\nb.png 0\nc.png 0\nd.png 2\n"), ["- - -", "-"]),
        (("list.csv", "file,split,label\na,train,p\nb,test,q\nc,train,q\nd,train,p\n"), ["p q p", "q"]),
        (("list.csv", "file,fold\na,1\nb,1\nc,3\nd,3\n"), ["- - - -", ""]),
        (("list.csv", "file,animal\na,0\nb,0\nc,1\nd,1\n"), ["0 0 1 1", ""]),
    ] {
        assert_eq!(classes(flat(list)), expected, "{}", list.1);
    }
}

#[test]
fn a_name_has_one_spelling_unless_a_model_knows_it_by_another() {
    let table = || vec![("file", "x,y,label\n1,2,cafe\u{301}\n3,1,café\n2,2,'+\n5,0,+\n4,4,'tis\n".into())];
    let (data, _) = open(table(), &Reading::default()).unwrap();
    assert_eq!(data.info.classes, ["'tis", "+", "café"]);
    let known = crate::data::DataInfo { classes: vec!["cafe\u{301}".into()], ..data.info };
    assert_eq!(open(table(), &Reading::of(&known)).unwrap().0.info.classes, ["'+", "'tis", "+", "cafe\u{301}", "café"]);
}
