//! Which points are left out as too far from the rest.

use super::*;

/// The points that are kept, and the outliers, of a 40×25 grid and these rows.
fn counts(rows: &str, reading: &Reading) -> (usize, usize) {
    let grid: String = (0..1000).map(|at| format!("{},{},grid\n", at % 40, at / 40)).collect();
    let (data, report) = open(vec![("file", format!("x,y,label\n{grid}{rows}").into())], reading).unwrap();
    (data.info.count, report.outliers)
}

#[test]
fn a_few_far_points_are_left_out_and_a_far_part_of_the_data_is_not() {
    let cluster: String = (0..30).map(|at| format!("{},3,grid\n", 9000 + at)).collect();
    for (rows, expected) in [
        ("-9999,3,grid\n".to_owned(), (1000, 1)),
        ("3,1e300,grid\n".into(), (1000, 1)),
        ("-9999,3,grid\n".repeat(50), (1000, 50)),
        ("120,3,grid\n".into(), (1001, 0)),
        ("-9999,3,grid\n".repeat(200), (1200, 0)),
        ("-9999,3,island\n".repeat(3), (1003, 0)),
        (cluster, (1030, 0)),
    ] {
        assert_eq!(counts(&rows, &Reading::default()), expected, "{rows}");
    }
    assert_eq!(counts("-9999,3,grid\n", &Reading { keep_outliers: Some(true), ..Reading::default() }), (1001, 1));
    // An axis that is mostly 0 has no width to judge by.
    let sparse: String = (0..500).map(|at| format!("{at}.5,{}\n", u8::from(at == 7))).collect();
    assert_eq!(one(sparse).unwrap().info.count, 500);
}

#[test]
fn a_model_gets_the_points_that_it_was_trained_on() {
    let rows: String = (0..50).map(|at| format!("{at}.5,{}\n", at % 7)).collect();
    let read = |far: i32, reading: &Reading| {
        open(vec![("file", format!("x,y\n{rows}{far},1\n").into())], reading).unwrap().0.info
    };
    let without = read(-9999, &Reading::default());
    let with = read(-9999, &Reading { keep_outliers: Some(true), ..Reading::default() });
    assert_eq!([without.count, with.count], [50, 51]);
    assert_eq!(
        [read(-9999, &Reading::suiting(&without)), read(-9999, &Reading::suiting(&with))],
        [without, with.clone()]
    );
    assert_eq!(read(-5555, &Reading::suiting(&with)).count, 50);
}
