//! Files appear whole or not at all; plots; the examples in the help.

use crate::folder::{Folder, table};

#[test]
fn an_input_is_never_overwritten() {
    let folder = Folder::new();
    folder.json("simulate mixture -o a.sigmf-meta --samples 500");
    folder.refuses("separate a.sigmf-meta -o ./a.sigmf-data", 2, "is an input");
    folder.refuses("separate a.sigmf-data -o b.npy --save-model a.sigmf-meta", 2, "is an input");
    folder.refuses("separate a.sigmf-data -o b.npy --save-model b.npy", 2, "two outputs");
    folder.refuses("separate a.sigmf-data -o missing/b.npy", 1, "cannot write");
    folder.refuses("separate a.sigmf-data -o b.npy --plot b.jpg", 2, ".png or .svg");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("a.sigmf-data", folder.path("link.f64")).unwrap();
        folder.refuses("separate a.sigmf-meta -o link.f64", 2, "is an input");
    }
}

#[cfg(unix)]
#[test]
fn a_failed_write_keeps_the_earlier_file() {
    let folder = Folder::new();
    for name in ["a.csv", "a.npy", "a.wav"] {
        folder.write(name, "precious");
        // A limit on the size of files fails a write as a full disk does.
        let script = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" simulate noise -o {name}");
        let mut shell = std::process::Command::new("sh");
        let output =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_itl")]).current_dir(folder.path("")).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("cannot write {name}")));
        assert_eq!(folder.text(name), "precious");
    }
    assert_eq!(folder.names(), ["a.csv", "a.npy", "a.wav"]);
}

#[test]
fn a_second_thread_writes_the_same_bytes() {
    let folder = Folder::new();
    for extension in ["wav", "csv", "edf"] {
        let [one, two] = [1, 2].map(|threads| {
            let name = format!("{threads}.{extension}");
            folder.json(&format!("simulate noise -o {name} --samples 500000 --rate 250 --threads {threads}"));
            std::fs::read(folder.path(&name)).unwrap()
        });
        assert!(one.len() > 1_000_000 && one == two, "{extension}");
    }
}

#[test]
fn names_stay_text_in_a_plot() {
    let folder = Folder::new();
    folder.write("a.csv", table("=1+1,<b>,$x^2$\u{1}", 50, |row| [row.sin(), row.cos(), (row * row).sin()]));
    for command in ["entropy a.csv", "dependence a.csv --permutations 0", "divergence a.csv a.csv"] {
        folder.json(&format!("{command} --plot a.svg"));
        let svg = folder.text("a.svg");
        assert!(svg.contains(">=1+1<") && svg.contains("&lt;b&gt;") && svg.contains("$x^2$"), "{command}");
        assert!(!svg.contains("<b>") && !svg.contains('\u{1}') && !svg.contains("NaN"), "{command}");
    }
}

#[test]
fn extreme_and_silent_signals_can_be_plotted() {
    let folder = Folder::new();
    for scale in [0.0, 1e-320, 1e-100, 1e100, 1e300] {
        folder.write("a.csv", table("x", 100, |row| [scale * row.sin()]));
        for command in [
            "entropy a.csv --bandwidth 1",
            "cancel a.csv a.csv -o b.csv",
            "equalize a.csv -o b.csv --constellation bpsk",
        ] {
            folder.json(&format!("{command} --plot a.svg"));
            assert!(!folder.text("a.svg").contains("NaN"), "{command} at {scale}");
        }
    }
}

#[test]
fn every_example_in_the_help_runs() {
    let simulations = ["noise", "link", "echo", "mixture"].map(|kind| format!("simulate {kind} --help"));
    let commands = ["entropy", "divergence", "dependence", "fit", "separate", "equalize", "cancel", "simulate"]
        .map(|name| format!("{name} --help"));
    for call in simulations.into_iter().chain(commands) {
        let folder = Folder::new();
        let help = String::from_utf8(folder.run(&call).stdout).unwrap();
        let examples: Vec<&str> = help.lines().filter_map(|line| line.strip_prefix("  itl ")).collect();
        assert!(!examples.is_empty(), "{call}");
        for example in examples {
            let output = folder.run(example);
            assert!(output.status.success(), "{example}: {}", String::from_utf8_lossy(&output.stderr));
            if let Some((_, plot)) = example.split_once("--plot ") {
                assert!(std::fs::read(folder.path(plot)).unwrap().starts_with(b"\x89PNG"));
            }
        }
    }
}
