//! WAV, NPY, SigMF and raw files, built here byte by byte.

use crate::folder::Folder;

/// A WAV file at 8 kHz. Its sizes are true unless `stated_size` says otherwise.
pub fn wav(code: u16, bits: u16, channels: u16, is_extensible: bool, stated_size: Option<u32>, data: &[u8]) -> Vec<u8> {
    let frame = channels * bits / 8;
    let halves = [if is_extensible { 0xFFFE } else { code }, channels, 8000, 0, 0, 0, frame, bits];
    let mut format = halves.map(u16::to_le_bytes).concat();
    if is_extensible {
        format.extend([22, bits, 0, 0, code].map(u16::to_le_bytes).concat());
        format.extend(b"\0\0\0\0\x10\0\x80\0\0\xAA\0\x38\x9B\x71");
    }
    let size = |bytes: usize| stated_size.unwrap_or(bytes as u32).to_le_bytes();
    let format_size = (format.len() as u32).to_le_bytes();
    [
        b"RIFF",
        &size(20 + format.len() + data.len())[..],
        b"WAVEfmt ",
        &format_size,
        &format,
        b"data",
        &size(data.len()),
        data,
    ]
    .concat()
}

pub fn npy(stored: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{stored}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn every_wav_encoding_reads_at_one_scale() {
    let values = [0.5, -0.25, -1.0, 0.0];
    let integers =
        |bytes: usize| values.map(|value| ((value * 2_f64.powi(31)) as i32).to_le_bytes()[4 - bytes..].to_vec());
    let encodings = [
        (1, 8, vec![192, 96, 0, 128]),
        (1, 16, integers(2).concat()),
        (1, 24, integers(3).concat()),
        (1, 32, integers(4).concat()),
        (3, 32, values.map(|value| (value as f32).to_le_bytes()).concat()),
        (3, 64, values.map(f64::to_le_bytes).concat()),
    ];
    let folder = Folder::new();
    for (code, bits, data) in encodings {
        for (is_extensible, size) in
            [(false, None), (true, None), (false, Some(u32::MAX)), (true, Some(0)), (false, Some(0x7FFF_F000))]
        {
            folder.write("a.WAV", wav(code, bits, 2, is_extensible, size, &data));
            let recording = folder.read("a.WAV");
            assert_eq!(recording.values, values, "{bits} bits, {size:?}");
            assert_eq!((recording.frames(), recording.info.rate), (2, Some(8000.0)));
        }
    }
    folder.write("telephone.wav", wav(7, 8, 1, false, None, &[0xFF, 0x80]));
    assert_eq!(folder.read("telephone.wav").values, [0.0, 32_124.0 / 32_768.0]);
    folder.write("array.wav", wav(1, 16, 64, true, None, &[0; 256]));
    assert_eq!(folder.read("array.wav").info.channels(), 64);
}

#[test]
fn every_npy_type_and_order_gives_equal_values() {
    let (rows, columns) = ([1_u8, 5, 3, 4, 2, 6], [1_u8, 3, 2, 5, 4, 6]);
    type Encode = fn(u8) -> Vec<u8>;
    let types: [(&str, Encode); 8] = [
        ("<f8", |value| f64::from(value).to_le_bytes().into()),
        (">f4", |value| f32::from(value).to_be_bytes().into()),
        ("<f2", |value| half::f16::from(value).to_le_bytes().into()),
        ("|u1", |value| vec![value]),
        (">i2", |value| i16::from(value).to_be_bytes().into()),
        ("<u4", |value| u32::from(value).to_le_bytes().into()),
        ("<i8", |value| i64::from(value).to_le_bytes().into()),
        (">c8", |value| [f32::from(value).to_be_bytes(), [0; 4]].concat()),
    ];
    let folder = Folder::new();
    for (stored, encode) in types {
        for (is_fortran, values) in [(false, rows), (true, columns)] {
            folder.write("a.npy", npy(stored, is_fortran, "(3, 2)", &values.map(encode).concat()));
            let second = folder.read("a.npy").channel::<itl_core::Complex64>(1).unwrap();
            assert_eq!(second, [5.0, 4.0, 6.0].map(itl_core::Complex64::from), "{stored}");
        }
    }
    folder.write("signed.npy", npy("|i1", false, "(1, 2)", &[0x80, 0x7F]));
    assert_eq!(folder.read("signed.npy").channel::<f64>(0).unwrap(), [-128.0, 127.0]);

    folder.write("rows.npy", npy("|u1", false, "(3, 2)", &rows));
    folder.write("columns.npy", npy("|u1", false, "(2, 3)", &columns));
    assert_eq!(
        folder.json("entropy columns.npy --transpose --bandwidth 1")["entropy"],
        folder.json("entropy rows.npy --bandwidth 1")["entropy"]
    );
}

#[test]
fn sigmf_and_raw_integers_span_minus_one_to_one() {
    let folder = Folder::new();
    let global = r#""core:datatype": "ci16_be", "core:sample_rate": 2e6, "core:trailing_bytes": 1"#;
    folder.write("a.sigmf-meta", format!(r#"{{"global": {{{global}}}, "captures": [{{"core:header_bytes": 2}}]}}"#));
    folder.write("a.sigmf-data", [9, 9, 0x40, 0, 0x80, 0, 9]);
    folder.write("a.cu8", [192, 0]);
    for name in ["a.sigmf-meta", "a.sigmf-data", "a.cu8"] {
        let recording = folder.read(name);
        assert_eq!((recording.info.is_complex, recording.values), (true, vec![0.5, -1.0]));
    }
    assert_eq!(folder.read("a.sigmf-data").info.rate, Some(2e6));
}

#[test]
fn what_we_write_reads_back() {
    let folder = Folder::new();
    let mut expected = None;
    for name in ["a.npy", "a.csv", "a.tsv", "a.txt", "a.sigmf-meta", "a.cf64", "a.cf32", "a.wav"] {
        folder.json(&format!("simulate noise -o {name} --complex --samples 70000 --rate 48000"));
        let recording = folder.read(name);
        let exact: &Vec<f64> = expected.get_or_insert_with(|| recording.values.clone());
        let stored = exact.iter().map(|&value| if recording.info.is_single { f64::from(value as f32) } else { value });
        assert!(stored.eq(recording.values) && exact.len() == 140_000, "{name}");
        assert_eq!(recording.info.rate == Some(48_000.0), name.ends_with("wav") || name.ends_with("meta"));
    }
}

#[test]
fn a_header_is_not_believed_beyond_the_file() {
    let folder = Folder::new();
    let nested = format!("{}3{}", "(".repeat(40), ")".repeat(40));
    for (name, bytes, cause) in [
        ("cut.wav", wav(1, 16, 1, false, Some(1000), &[0; 10]), "truncated"),
        ("adpcm.wav", wav(2, 8, 1, false, None, &[0; 10]), "compressed"),
        ("empty.wav", Vec::new(), "not a WAV file"),
        ("huge.npy", npy("<f8", false, "(1000000000000,)", &[0; 8]), "promises 1000000000000 samples"),
        ("wraps.npy", npy("<f8", false, "(4294967296, 4294967296)", &[]), "does not hold"),
        ("wide.npy", npy("<f8", false, "(2, 100000)", &[]), "--transpose"),
        ("long.npy", b"\x93NUMPY\x02\0\xFF\xFF\xFF\xFF".into(), "too long"),
        ("nested.npy", npy("<f8", false, &nested, &[]), "plain array"),
        ("cube.npy", npy("|u1", false, "(2, 2, 2)", &[0; 8]), "shape"),
        ("words.npy", npy("<U1", false, "(1,)", &[0; 4]), "not numbers"),
        ("none.npy", npy("<f8", false, "(0,)", &[]), "no samples"),
        ("audio.f32", wav(3, 32, 1, false, None, &[0; 8]), "--format wav"),
        ("cut.cf32", vec![0; 12], "truncated"),
        ("alone.sigmf-data", vec![0; 8], "needs alone.sigmf-meta"),
    ] {
        folder.write(name, bytes);
        folder.refuses(&format!("entropy {name}"), 1, cause);
    }
}

#[test]
fn an_array_has_a_clock_only_if_it_keeps_counting() {
    let has_clock = |place: usize, tick: fn(f64) -> f64| {
        let rows =
            (0..3000).map(f64::from).flat_map(|row| [0, 1].map(|at| if at == place { tick(row) } else { row.sin() }));
        let folder = Folder::new();
        let path =
            folder.write("a.npy", npy("<f8", false, "(3000, 2)", &Vec::from_iter(rows.flat_map(f64::to_le_bytes))));
        itl_cli::formats::read(path).unwrap().info.columns[place].role == itl_cli::formats::Role::Clock
    };
    assert!(has_clock(1, |row| row / 250.0) && has_clock(0, |row| row % 256.0));
    assert!(!has_clock(1, |row| (row / 1000.0).sin()) && !has_clock(0, f64::cos));
}
