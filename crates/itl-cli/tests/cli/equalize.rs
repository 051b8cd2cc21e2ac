//! `itl equalize`.

use crate::folder::{Folder, number, warns};
use itl_core::{Complex32, Complex64, Constellation};
use itl_equalizers::{BlindEqualizer, score};

/// The share of wrong symbols in the second half of `symbols.npy`.
fn error_rate(folder: &Folder, sent: &str, constellation: &Constellation) -> f64 {
    let [sent, found] = [sent, "symbols.npy"].map(|name| folder.read(name).channel::<Complex64>(0).unwrap());
    let half = found.len() / 2;
    score(constellation, &sent[half..], &found[half..]).unwrap().symbol_error_rate()
}

#[test]
fn the_default_is_the_librarys_from_any_format() {
    let folder = Folder::new();
    let link = "--constellation qam16 --samples 40001 --sps 2 --rate 1e6";
    folder.json(&format!("simulate link -o a.cf32 {link}"));
    folder.json(&format!("simulate link -o a.wav {link}"));

    let config = itl_equalizers::BlindConfig { samples_per_symbol: 2, ..Default::default() };
    let (mut equalizer, mut expected) =
        (BlindEqualizer::new(Constellation::qam(16).unwrap(), config).unwrap(), Vec::new());
    equalizer.process(&folder.read("a.cf32").channel::<Complex32>(0).unwrap(), &mut expected).unwrap();
    for input in ["a.cf32", "a.wav"] {
        let json = folder.json(&format!("equalize {input} -o b.sigmf-meta --constellation 16-QAM --sps 2"));
        assert_eq!((json["locked"].as_bool(), number(&json, "symbols")), (Some(true), 20_000.0));
        assert!(folder.read("b.sigmf-data").channel::<Complex32>(0).unwrap() == expected);
    }
    assert_eq!(folder.read("b.sigmf-meta").info.rate, Some(5e5));
}

#[test]
fn every_method_opens_a_mild_link() {
    let folder = Folder::new();
    folder.json("simulate link -o a.npy --samples 20000");
    for method in ["auto", "cma", "mma", "rde", "lms", "nlms", "rls", "mcc"] {
        let training = if ["cma", "mma", "rde"].contains(&method) { "" } else { " --train a.sent.npy" };
        let json =
            folder.json(&format!("equalize a.npy -o symbols.npy --constellation qpsk --method {method}{training}"));
        assert!(json["locked"] == true && json["delay"].is_null() == training.is_empty(), "{method}: {json}");
        assert_eq!(error_rate(&folder, "a.sent.npy", &Constellation::psk(4).unwrap()), 0.0, "{method}");
    }
}

#[test]
fn training_symbols_may_be_at_any_scale() {
    let folder = Folder::new();
    folder.json("simulate link -o a.csv --constellation pam4 --samples 6000 --snr 30");
    let sent = folder.read("a.sent.csv").values;
    folder.write(
        "levels.txt",
        String::from_iter(sent[..1000].iter().map(|symbol| format!("{:.0}\n", symbol * 5_f64.sqrt()))),
    );
    let json = folder.json("equalize a.csv -o symbols.npy --constellation pam4 --train levels.txt");
    let found = folder.read("symbols.npy").values;
    assert!(
        found[number(&json, "delay") as usize..]
            .iter()
            .zip(&sent)
            .skip(3000)
            .all(|(found, sent)| (found - sent).abs() < 0.4)
    );
    folder.refuses(
        "equalize a.csv -o b.npy --constellation bpsk --train levels.txt",
        1,
        "not points of the constellation",
    );
}

#[test]
fn no_lock_is_a_result_and_a_wrong_call_is_not() {
    let folder = Folder::new();
    folder.json("simulate noise -o a.cf32 --complex --samples 5000");
    let json = folder.json("equalize a.cf32 -o b.cf32 --constellation qpsk");
    assert!(json["locked"] == false && warns(&json, "no lock"));

    folder.json("simulate noise -o real.npy --samples 500");
    folder.refuses("equalize real.npy -o c.cf32 --constellation qpsk", 2, "is real");
    folder.refuses("equalize a.cf32 -o c.cf32 --constellation qpsk --taps 1000000000", 2, "taps");
    folder.refuses("equalize a.cf32 -o c.cf32 --constellation qpsk --sps 0", 2, "samples_per_symbol");
    folder.refuses("equalize a.cf32 -o c.cf32 --constellation qpsk --method cma --train a.cf32", 2, "does not apply");
    folder.refuses("equalize a.cf32 -o c.wav --constellation qpsk", 2, "--rate");
}
