//! Tables as people and spreadsheets save them.

use crate::folder::{Folder, number, table, warns};
use itl_cli::formats::{Recording, Role, read};

fn parse(text: impl AsRef<[u8]>) -> Result<Recording, String> {
    let folder = Folder::new();
    read(folder.write("table.csv", text)).map_err(|error| format!("{error:#}"))
}

#[track_caller]
fn assert_reads(text: &str, names: &[&str], values: &[f64]) {
    let recording = parse(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    let found: Vec<String> = (0..recording.info.channels()).map(|column| recording.info.label(column)).collect();
    assert_eq!((found, &recording.values[..]), (names.iter().map(ToString::to_string).collect(), values), "{text:?}");
}

const VALUES: [f64; 6] = [1234.5, -0.25, 3.0, 4.75, -5.5, 0.006];

#[test]
fn one_table_in_many_spellings() {
    for text in [
        "a,b\n1234.5,-0.25\n3,4.75\n-5.5,6e-3\n",
        "\u{feff}a,b\r\n1234.5,-0.25\r\n3,4.75\r\n-5.5,0.006",
        "a,b\r1234.5,-0.25\r\r3,4.75\r   \r-5.5,0.006\r,\r",
        "My report,\n,\na,b\n1234.5,-0.25\n3,4.75\n-5.5,0.006\n",
        "Rate,250\nOperator,Kim\na,b\n1234.5,-0.25\n3,4.75\n-5.5,0.006\n",
        "Operator,Kim\nGain,0.5\na,b\n1234.5,-0.25\n3,4.75\n-5.5,0.006\n",
        "Firmware 1.2 at 250.5 Hz\na b\n1234.5 -0.25\n3 4.75\n-5.5 0.006\n",
        "Values,\na,b\nmV,mV\n1234.5,-0.25\n3,4.75\n-5.5,0.006\n",
        "# made 1.2.2024\n# a,b\n1234.5,-0.25\n#9,9\n3,4.75\n% note\n-5.5,0.006\n",
        "sep=;\na;b\n1234,5;-0,25\n3;4,75\n-5,5;0,006\n",
        "a;b\n1.234,5;-0,25\n3;4,75\n-5,5;0,006\n",
        "a;b;\n1\u{a0}234,5;\u{2212}0,25;\n3;4,75;\n-5,5;0,006;\n",
        "\"a\",\"b\"\n\"1,234.5\",\"-0.25\"\n\"3\",\"4.75\"\n\"-5.5\",\"0.006\"\n",
        "a,b\n\"1234,5\",\"-0,25\"\n3,\"4,75\"\n\"-5,5\",\"0,006\"\n",
        "a, b\n1234.5, -0.25\n3, 4.75\n-5.5, +0.006\n",
        "a\tb\n1234,5\t-0,25\n3\t4,75\n-5,5\t0,006\n",
        "a\t\tb\n1234.5\t-0.25\n3\t\t4.75\n-5.5\t\t\t0.006\n",
        "      a      b\n 1234.5  -0.25\n    3.0   4.75\n   -5.5  0.006\n",
        "a b\n1234,5 -0,25\n3 4,75\n-5,5 0,006\n",
    ] {
        assert_reads(text, &["a", "b"], &VALUES);
    }
    let utf16: Vec<u8> =
        "\u{feff}µ\tb\n1234.5\t-0.25\n3\t4.75\n-5.5\t0.006".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(parse(utf16).unwrap().values, VALUES);
}

#[test]
fn a_header_is_told_from_the_first_row() {
    assert_reads("1.5,2\n3,4\n", &["0", "1"], &[1.5, 2.0, 3.0, 4.0]);
    assert_reads("0,1\n0.5,0.25\n-0.5,1.5\n", &["0", "1"], &[0.5, 0.25, -0.5, 1.5]);
    assert_reads("x,y\n0,1\n0.5,0.25\n-0.5,1.5\n", &["x", "y"], &[0.0, 1.0, 0.5, 0.25, -0.5, 1.5]);
    assert_reads("0,1\n0.1,0.9\n0.2,0.8\n", &["0", "1"], &[0.0, 1.0, 0.1, 0.9, 0.2, 0.8]);
    assert_reads("time,450,520\n0,0.5,1.5\n1,2.5,3.5\n", &["time", "450", "520"], &[0.0, 0.5, 1.5, 1.0, 2.5, 3.5]);
    assert_reads("\"left\n(mV)\",b\n1.5,2\n3,4\n", &["left (mV)", "b"], &[1.5, 2.0, 3.0, 4.0]);
    assert_reads("Title\nchannel 1\n1.5\n2\n", &["channel 1"], &[1.5, 2.0]);
    assert_reads("1.5,2.5,3.5\n", &["0"], &[1.5, 2.5, 3.5]);
}

#[test]
fn a_lone_comma_is_read_by_the_evidence_or_refused() {
    assert_reads("Wert\n1,5\n2,25\n3\n", &["Wert"], &[1.5, 2.25, 3.0]);
    assert_reads("a,b\n1,5\n2,25\n", &["a", "b"], &[1.0, 5.0, 2.0, 25.0]);
    assert_reads("value\n1,234.5\n2,000.25\n", &["value"], &[1234.5, 2000.25]);
    assert_reads("1,05\n2,25\n", &["0"], &[1.05, 2.25]);
    assert_reads("1,5\n2,-25\n", &["0", "1"], &[1.0, 5.0, 2.0, -25.0]);
    assert_reads("a,b\n01,5\n02,25\n", &["a", "b"], &[1.0, 5.0, 2.0, 25.0]);
    assert_reads("7,512.5\n8,498.25\n", &["0", "1"], &[7.0, 512.5, 8.0, 498.25]);

    let folder = Folder::new();
    folder.write("either.csv", "1,5\n7,25\n3,75\n");
    folder.refuses("entropy either.csv", 1, "\"1,5\" may be one number or two");
    assert_eq!(folder.json("entropy either.csv --decimal comma --bandwidth 1")["columns"].as_array().unwrap().len(), 1);
    assert_eq!(folder.json("entropy either.csv --decimal point --bandwidth 1")["columns"].as_array().unwrap().len(), 2);
}

#[test]
fn what_cannot_be_read_is_named() {
    for (text, cause) in [
        ("a,b\n1.5,2\n3,\n5,6\n", "row 3, column 1 (\"b\") is empty"),
        ("a,b\r\n\r\n1.5,2\r\n\r\n3,x\r\n5,6", "row 5, column 1 (\"b\") is \"x\""),
        ("a,b\r1.5,2\r#N/A,4\r5,6", "row 3, column 0 (\"a\") is \"#N/A\""),
        ("n/a,2\n3.5,4\n5,6\n", "row 1, column 0 is \"n/a\""),
        ("a,b\nabout 1,2\n3,4\n5,6\n", "row 2, column 0 (\"a\") is \"about 1\""),
        ("value\nabout 1.5\n3\n5\n", "row 2, column 0 (\"value\")"),
        ("value\n1.5\n\"\"\n5\n", "row 3, column 0 (\"value\") is empty"),
        ("1.5,2\n3,4\n5,6,7\n8,9\n", "row 3 has more than the 2 columns"),
        ("1.5 2\n3 4\n5\n8 9\n", "row 3 has only 1 of 2 columns"),
        ("a,b\n1,5,2,25\n3,5,4,75\n", "decimal commas need semicolons"),
        ("hour,minute\n1,05\n2,30\n", "one number or two"),
        ("a;b\n1.234;5\n987;6\n", "\"1.234\" may part thousands or decimals"),
        ("day,a\nMon,1.5\nTue,2\nTotal,3.5\n", "row 4 sums up the others"),
        ("1.5,2\n3.5,4\n# see,\"this\n5,6\n", "unclosed quote"),
        ("a,b\n", "holds no numbers"),
        ("", "holds no numbers"),
        ("\0\0\u{1}", "not text"),
    ] {
        let error = parse(text).err().unwrap_or_else(|| panic!("{text:?} was read"));
        assert!(error.contains(cause), "{text:?}: {error}");
    }
}

#[test]
fn a_blank_row_in_a_lone_column_may_be_a_lost_sample() {
    let note = |text: &str| parse(text).unwrap().info.late_note.get().map(|note| note[..14].to_owned());
    for text in ["x\n1.5\n\n2\n", "x\r\n1.5\r\n\r\n2", "x\r1.5\r\r2\r", "Title\nx\n\n1.5\n2\n", "x\n1.5\n \n\n2\n"] {
        assert_eq!(note(text).as_deref(), Some("row 3 is blank"), "{text:?}");
    }
    for text in ["x\n1.5\n2\n\n\n", "x\r\n1.5\r\n2", "x\r\r\n1.5\r\r\n2\r\r\n", "x,y\n1.5,1\n\n2,3\n"] {
        assert_eq!(note(text), None, "{text:?}");
    }
    // A stream comes to it only after its start.
    let folder = Folder::new();
    folder.write("late.csv", format!("x\n{}\n0.5\n", "0.5\n-0.5\n".repeat(50_000)));
    let json = folder.json("equalize late.csv -o symbols.npy --constellation bpsk --method cma");
    assert!(warns(&json, "late.csv: row 100002 is blank"), "{json}");
}

#[test]
fn a_decimal_comma_may_first_show_after_a_long_silence() {
    let silence = "0;0\n".repeat(2000);
    assert_eq!(parse(format!("{silence}1,234;0\n0;0,5\n")).unwrap().values[4000..], [1.234, 0.0, 0.0, 0.5]);
    assert!(parse(format!("{silence}1,234;0\n")).err().unwrap().contains("thousands or decimals"));
}

#[test]
fn numbers_read_as_the_standard_library_reads_them() {
    let spell = |index: i32| format!("{:.*}", index as usize % 17, f64::from(index).sin() * 10_f64.powi(index % 7 - 2));
    let cells: Vec<String> = (0..5000).map(spell).collect();
    let expected: Vec<f64> = cells.iter().map(|cell| cell.parse().unwrap()).collect();
    let text = format!("x\n{}", cells.join("\n"));
    assert!(parse(&text).unwrap().values == expected && parse(text.replace('.', ",")).unwrap().values == expected);
    // A quote leaves the fast path, for that row and all later ones.
    assert!(parse(text.replacen("\n0\n", "\n\"0\"\n", 1)).unwrap().values == expected && cells[0] == "0");
}

#[test]
fn a_long_table_is_read_in_pieces_that_do_not_show() {
    // The pieces end within quotes and between the two bytes of a line end, at one length of the header or another.
    for padding in 0..16 {
        let rows = "1.5,2,\"a\r\nb\"\r\n".repeat(20_000);
        let error = parse(format!("{},b,c\r\n{rows}?,2,c\r\n", "a".repeat(padding + 1))).err().unwrap();
        assert!(error.contains("row 40002, column 0"), "{error}");
    }
    let late = parse(format!("x\n{}1+2j\n", "0.5\n".repeat(80_000))).unwrap();
    assert_eq!(late.values[159_998..], [0.5, 0.0, 1.0, 2.0]);
}

#[test]
fn complex_cells_make_a_complex_table() {
    let recording = parse("(1.5e0+2j)\n(3+-4j)\n5-6i\n7\n").unwrap();
    assert!(recording.info.is_complex);
    assert_eq!(recording.values, [1.5, 2.0, 3.0, -4.0, 5.0, -6.0, 7.0, 0.0]);
}

#[test]
fn clocks_are_found_and_give_the_rate() {
    let clock_of = |header: &str, tick: fn(f64) -> f64| {
        let info = parse(table(header, 100, |row| [tick(row), row.sin()])).unwrap().info;
        assert_eq!(info.columns[1].role, Role::Signal);
        (info.columns[0].role == Role::Clock, info.rate)
    };
    assert_eq!(clock_of("", |row| row * 0.004), (true, None));
    assert_eq!(clock_of("Time (ms),a", |row| row * 4.0), (true, Some(250.0)));
    assert_eq!(clock_of("time,a\nms,mV", |row| row * 4.0), (true, Some(250.0)));
    assert_eq!(clock_of(",a", |row| row), (true, None));
    assert_eq!(clock_of("timestamp,a", |row| 1.7e9 + row.powi(3)), (true, None));
    assert_eq!(clock_of("seconds,a", |row| 9.0 - row * 0.004), (true, Some(250.0)));
    assert_eq!(clock_of("time_s,a", |row| row % 25.0 * 0.004), (true, Some(250.0)));
    assert_eq!(clock_of("Date,a", |row| 45_000.0 + row * row % 7.0), (true, None));
    assert_eq!(clock_of("sawtooth,a", |row| row % 25.0), (false, None));
    assert_eq!(clock_of("", |row| 1.7e12 + row.powi(3)), (true, None));
    assert_eq!(clock_of("sorted,a", |row| row.powi(3)), (false, None));
}

#[test]
fn clocks_and_words_are_left_out_aloud_unless_chosen() {
    let folder = Folder::new();
    let rows = (0..20)
        .map(|row| format!("{row}\ttrial {row}\t{}\t{}\n", f64::from(row).sin(), if row == 3 { "?" } else { "1" }));
    folder.write("log.tsv", format!("n\tlabel\tx\ty\n{}", String::from_iter(rows)));
    folder.refuses("entropy log.tsv", 1, "row 5, column 3 (\"y\")");
    folder.write("days.csv", "day,a\nMon,1.5\nTue,lost\nWed,2\nThu,3\n");
    folder.refuses("entropy days.csv", 1, "row 3, column 1");
    folder.refuses("entropy log.tsv --columns z", 2, "no column is called \"z\"");
    folder.refuses("entropy log.tsv --columns 2-4", 2, "not within 0-3");
    assert_eq!(number(&folder.json("entropy log.tsv --columns N,2 --bandwidth 1"), "samples"), 20.0);

    folder.write("log.tsv", folder.text("log.tsv").replace('?', "2"));
    let json = folder.json("entropy log.tsv --bandwidth 1");
    assert_eq!(json["columns"], serde_json::json!(["x", "y"]));
    assert!(warns(&json, "(\"n\") counts time or rows") && warns(&json, "(\"label\") holds no numbers"));
}

#[test]
fn rows_may_be_the_channels() {
    let folder = Folder::new();
    folder.write("rows.csv", "left,1.5,2,4\nright,3,-1,0.5\n");
    folder.write("columns.csv", "1.5,3\n2,-1\n4,0.5\n");
    assert_eq!(
        folder.json("entropy rows.csv --transpose --bandwidth 1")["entropy"],
        folder.json("entropy columns.csv --bandwidth 1")["entropy"]
    );
}
