//! Whatever is done to a file, reading it gives a whole table or an error.

use crate::binary_formats::{npy, wav};
use crate::folder::Folder;
use itl_cli::formats::read;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let metadata =
        r#"{"global":{"core:datatype":"ci16_le","core:num_channels":2},"captures":[{"core:header_bytes":8}]}"#;
    vec![
        ("a.wav", wav(1, 24, 2, true, None, &[7; 24])),
        ("a.wav", wav(3, 32, 1, false, Some(u32::MAX), &[7; 24])),
        ("a.npy", npy(">c8", true, "(3, 2)", &[7; 48])),
        ("a.sigmf-meta", metadata.into()),
        ("a.csv", "Title;\n# note\nt;\"a\"\ns;mV\n0;1,5\n1;-2.000,25\n2;3\n".into()),
        ("a.csv", "0 1\n1.5\t(1+2j)\n\n2 nan\r\n3e0 4\n".into()),
    ]
}

fn seeded() -> ProptestConfig {
    ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_file_never_panics(
        (name, mut bytes) in select(samples()),
        edits in prop::collection::vec((any::<Index>(), 0..3_usize, any::<u8>(), select(&b"\0\xff\n\",; 019"[..])), 1..5),
    ) {
        for (place, removed, any, usual) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), [if any % 2 == 0 { any / 2 } else { usual }]);
        }
        let folder = Folder::new();
        folder.write("a.sigmf-data", [7; 32]);
        if let Ok(recording) = read(folder.write(name, bytes)) {
            let info = &recording.info;
            prop_assert!(info.frames > 0 && recording.values.len() == info.frames * info.channels() * info.parts());
        }
    }
}
