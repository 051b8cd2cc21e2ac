//! `itl entropy`, `divergence` and `dependence`.

use crate::folder::{Folder, number, table};
use itl_core::{Bandwidth, Samples, Width, divergence, information_potential, quadratic_entropy, shannon_entropy};

#[test]
fn entropy_is_the_librarys() {
    let folder = Folder::new();
    folder.write("a.csv", table("x,y", 500, |row| [row.sin(), (row * row).cos()]));
    let values = folder.read("a.csv").values;
    let joint = Samples::points(&values, 2).unwrap();
    let width = Bandwidth::Robust.select(joint).unwrap();

    let json = folder.json("entropy a.csv");
    assert_eq!(number(&json, "entropy"), quadratic_entropy(joint, width).unwrap());
    assert_eq!((number(&json, "bandwidth"), number(&json, "samples")), (width.as_parzen(), 500.0));
    assert!(
        (number(&json, "information_potential") / information_potential(joint, width).unwrap() - 1.0).abs() < 1e-14
    );
    assert!(number(&json, "seconds") > 0.0);

    let shannon = shannon_entropy(joint, Width::parzen(0.3).unwrap()).unwrap();
    assert_eq!(number(&folder.json("entropy a.csv --order 1 --bandwidth 0.3"), "entropy"), shannon);
    let single = number(&folder.json("entropy a.csv --order 1 --bandwidth 0.3 --precision f32 --threads 1"), "entropy");
    assert!(single != shannon && (single - shannon).abs() < 1e-5);
}

#[test]
fn a_narrow_sample_has_negative_entropy_with_its_unit_and_width() {
    let folder = Folder::new();
    folder.json("simulate noise -o a.npy --law gaussian --scale 0.01");
    let text = String::from_utf8(folder.run("entropy a.npy").stdout).unwrap();
    assert!(text.contains(" -3.3") && text.contains("nats") && text.contains("Parzen width"), "{text}");
}

#[test]
fn unusable_samples_and_settings_are_told_apart() {
    let folder = Folder::new();
    folder.write("flat.csv", "0.83\n0.83\n0.83\n");
    folder.write("gap.csv", "x\n1\nNaN\n2\n");
    folder.refuses("entropy flat.csv", 1, "no spread");
    folder.json("entropy flat.csv --bandwidth 1");
    folder.refuses("entropy gap.csv", 1, "row 3, column 0");
    folder.refuses("entropy missing.csv", 1, "cannot read missing.csv");
    folder.refuses("entropy flat.csv --bandwidth -1", 2, "must be");
    folder.refuses("entropy flat.csv --bandwidth 1 --order -1", 2, "order");
    folder.refuses("entropy flat.mp3", 2, "must end in");
    folder.refuses("dependence flat.csv", 1, "2 to 256 columns");
}

#[test]
fn divergence_is_the_librarys_and_matches_columns_by_name() {
    let folder = Folder::new();
    folder.write("a.csv", table("x,y", 200, |row| [row.sin(), 3.0 + (row * row).cos()]));
    folder.write("b.csv", table("y,x", 200, |row| [3.0 + (row * row).cos(), row.sin()]));
    assert!(number(&folder.json("divergence a.csv b.csv"), "cauchy_schwarz") < 1e-9);

    let json = folder.json("divergence a.csv b.csv --columns 0 --bandwidth 0.5");
    let [first, second] = ["a.csv", "b.csv"].map(|name| folder.read(name).channel::<f64>(0).unwrap());
    let expected = divergence(&first, &second, Width::parzen(0.5).unwrap()).unwrap();
    assert_eq!(
        (number(&json, "cauchy_schwarz"), number(&json, "euclidean")),
        (expected.cauchy_schwarz, expected.euclidean)
    );
}

#[test]
fn dependence_finds_what_correlation_misses() {
    let folder = Folder::new();
    folder.write("a.csv", table("x,square,other", 200, |row| [row.sin(), row.sin().powi(2), (row * row).cos()]));
    let json = folder.json("dependence a.csv --permutations 99");
    let (p_value, information) = (&json["p_value"], &json["mutual_information"]);
    assert_eq!((p_value[0][1].as_f64(), p_value[1][0].as_f64()), (Some(0.01), Some(0.01)));
    assert!(p_value[0][2].as_f64() > Some(0.05));
    assert!(information[0][1].as_f64().unwrap() > 5.0 * information[0][2].as_f64().unwrap());

    let untested = folder.json("dependence a.csv --permutations 0");
    assert!(untested["p_value"][0][1].is_null() && untested["mutual_information"] == *information);
}
